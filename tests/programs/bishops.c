/* A solution to BOJ 1799. Defining one of the names below plants a mistake that people make. */
#include <stdio.h>
#include <stdlib.h>

static int n, board[10][10], rows[100], columns[100], squares, best;
static int diagonal[20], anti[20];

static int diagonal_of(int row, int column) {
#ifdef ABSOLUTE_KEY
    return abs(row - column);
#else
    return row - column + 9;
#endif
}

#ifdef HOLE_AS_WALL
static int placed_at[10][10];
static int attacked(int row, int column) {
    for (int step = -1; step <= 1; step += 2)
        for (int r = row - 1, c = column + step; r >= 0 && c >= 0 && c < n && board[r][c]; r--, c += step)
            if (placed_at[r][c]) return 1;
    return 0;
}
static void mark(int row, int column, int on) { placed_at[row][column] = on; }
#else
static int attacked(int row, int column) { return diagonal[diagonal_of(row, column)] || anti[row + column]; }
static void mark(int row, int column, int on) { diagonal[diagonal_of(row, column)] = anti[row + column] = on; }
#endif

static void search(int next, int placed) {
    if (placed > best) best = placed;
    if (placed + squares - next <= best) return;
    if (!attacked(rows[next], columns[next])) {
        mark(rows[next], columns[next], 1);
        search(next + 1, placed + 1);
        mark(rows[next], columns[next], 0);
#ifdef GREEDY
        return;
#endif
    }
    search(next + 1, placed);
}

#ifdef LEAST_ATTACKED /* With the value 1, attacks are counted again after each bishop. */
static void place_greedily(void) {
    for (;; best++) {
        int choice = -1, fewest = 1000;
        for (int i = 0; i < squares; i++) {
            int attacks = 0;
            for (int j = 0; j < squares; j++)
                attacks += abs(rows[i] - rows[j]) == abs(columns[i] - columns[j]) &&
                           !(LEAST_ATTACKED && attacked(rows[j], columns[j]));
            if (!attacked(rows[i], columns[i]) && attacks < fewest) choice = i, fewest = attacks;
        }
        if (choice < 0) return;
        mark(rows[choice], columns[choice], 1);
    }
}
#define search(next, placed) place_greedily()
#endif

static int in_part(int row, int column, int part) {
#if defined UNSPLIT
    return part == 0;
#elif defined STEP_BY_TWO
    return (row * n + column) % 2 == part;
#else
    return (row + column) % 2 == part;
#endif
}

int main(void) {
    if (scanf("%d", &n) != 1) return 1;
    for (int i = 0; i < n * n; i++)
        if (scanf("%d", &board[i / n][i % n]) != 1) return 1;
#ifdef ROW_PAST_THE_END
    volatile int past = board[n][0];
#endif
    int total = 0;
    for (int part = 0; part < 2; part++) {
        squares = best = 0;
        for (int row = 0; row < n; row++)
            for (int column = 0; column < n; column++)
                if (board[row][column] && in_part(row, column, part))
                    rows[squares] = row, columns[squares++] = column;
        search(0, 0);
        total += best;
    }
    printf("%d\n", total);
}
