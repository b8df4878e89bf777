/* A right solution to BOJ 1799 whose time swings from board to board: it takes the anti-diagonals
   in turn, and gives up once a bishop on each of the rest could not beat the best. */
#include <stdio.h>

static int n, board[10][10], taken[20], best;

static void search(int line, int placed) {
    if (placed + 2 * n - 1 - line <= best) return;
    if (line == 2 * n - 1) {
        best = placed;
        return;
    }
    for (int row = 0; row < n; row++) {
        int column = line - row;
        if (column < 0 || column >= n || !board[row][column] || taken[row - column + 9]) continue;
        taken[row - column + 9] = 1;
        search(line + 1, placed + 1);
        taken[row - column + 9] = 0;
    }
    search(line + 1, placed);
}

int main(void) {
    if (scanf("%d", &n) != 1) return 1;
    for (int i = 0; i < n * n; i++)
        if (scanf("%d", &board[i / n][i % n]) != 1) return 1;
    search(0, 0);
    printf("%d\n", best);
}
