// The baseline in C++: the search of cpmodel/solvers/backtracking.py, with its colour split and its
// bound. It reads a board as the judge gives it, and prints the most bishops that fit.
#include <iostream>
#include <vector>

struct Square {
    int diagonal, anti;
};

// Searches the squares of one colour.
struct Search {
    std::vector<Square> squares;
    std::vector<char> diagonal_taken, anti_taken;
    int best = 0;

    explicit Search(int size) : diagonal_taken(2 * size), anti_taken(2 * size) {}

    void visit(int index, int placed) {
        const int remaining = static_cast<int>(squares.size()) - index;
        if (placed + remaining <= best) return;  // Even a bishop on every square would not do.
        if (remaining == 0) {
            best = placed;
            return;
        }
        const Square square = squares[index];
        if (!diagonal_taken[square.diagonal] && !anti_taken[square.anti]) {
            diagonal_taken[square.diagonal] = anti_taken[square.anti] = true;
            visit(index + 1, placed + 1);
            diagonal_taken[square.diagonal] = anti_taken[square.anti] = false;
        }
        visit(index + 1, placed);
    }
};

int main() {
    int size;
    std::cin >> size;
    std::vector<Search> colours(2, Search(size));
    for (int row = 0; row < size; row++) {
        for (int column = 0; column < size; column++) {
            int is_usable;
            std::cin >> is_usable;
            const Square square{column - row + size, row + column};
            if (is_usable) colours[(row + column) % 2].squares.push_back(square);
        }
    }
    for (Search& colour : colours) colour.visit(0, 0);
    std::cout << colours[0].best + colours[1].best << "\n";
}
