/* Compare every kernel set that this processor runs with plain loops and libm in long double.
 * It needs no Python, so .ci/arm can run it under an emulator. */
#include <float.h>
#include <stdio.h>

#include "kernels.h"

/* A full tile and a part of one; columns that fill no whole number of vectors. */
enum { ROWS = 45, TILES = 2, D = 11, POINTS = 7 };

static double X[ROWS][D], targets[ROWS], coefs[POINTS][D], offsets[D];
static float floats[ROWS][D];
static _Alignas(64) double values[TILES * D * FP_TILE_ROWS], scratch[D * FP_SCRATCH_PER_COLUMN];
static double packed_targets[TILES][FP_TILE_ROWS];
static int32_t columns[TILES * D];
static ptrdiff_t order[ROWS];
static fp_tile tiles[TILES];
static fp_table table;
static fp_span span;
static int failures;

static void expect(const char *what, double found, long double exact, long double allowed) {
    if (fabsl(found - exact) <= allowed) return;
    printf("%s: %.17g, not %.17Lg\n", what, found, exact);
    failures++;
}

static void draw_problem(void) {
    for (int r = 0; r < ROWS; r++) {
        order[r] = r;
        targets[r] = drand48() < 0.5 ? -1 : 1;
        for (int k = 0; k < D; k++) X[r][k] = floats[r][k] = 2 * drand48() - 1;
    }
    /* From scores near 0 to those whose exponential underflows. */
    for (int b = 0; b < POINTS; b++)
        for (int k = 0; k < D; k++) coefs[b][k] = pow(10, b - 3) * (2 * drand48() - 1);
}

static void pack_tiles(const fp_kernels *kernels, int from_floats, int padded) {
    const int rest = ROWS - FP_TILE_ROWS;
    double squares[D] = {0};
    table = from_floats ? (fp_table){FP_FLOATS, floats, D, 1, D}
                        : (fp_table){FP_DOUBLES, X, D, 1, D};
    span = (fp_span){tiles, TILES, D, from_floats ? offsets : NULL};
    tiles[0] = (fp_tile){values, columns, packed_targets[0], 0, FP_TILE_ROWS, FP_TILE_ROWS};
    tiles[1] = (fp_tile){NULL, NULL, packed_targets[1], 0, rest, padded ? FP_TILE_ROWS : rest};
    kernels->pack(&table, targets, order, offsets, span, squares);
}

typedef struct {
    long double value, slope, curvature;
} row_loss;

static row_loss loss_of(fp_loss loss, const double *coef, int r) {
    long double score = 0, y = targets[r];
    for (int k = 0; k < D; k++) score += (long double)coef[k] * X[r][k];
    const long double chance = 1 / (1 + expl(y * score));
    switch (loss) {
    case FP_LOGISTIC:
        return (row_loss){fmaxl(-y * score, 0) + log1pl(expl(-fabsl(score))), -y * chance,
                          chance * (1 - chance)};
    case FP_SQUARED: return (row_loss){(score - y) * (score - y), 2 * (score - y), 2};
    }
    abort();
}

static void check_pass(fp_sum_losses *pass, fp_loss loss, double epsilon) {
    const double *points[POINTS];
    double sums[POINTS][D + 1];
    for (int b = 0; b < POINTS; b++) points[b] = coefs[b];
    pass(loss, span, points, POINTS, 1, scratch, sums[0]);
    for (int b = 0; b < POINTS; b++) {
        long double total = 0, gradient[D] = {0}, reach = 1;
        for (int k = 0; k < D; k++) reach += fabs(coefs[b][k]);
        for (int r = 0; r < ROWS; r++) {
            const row_loss row = loss_of(loss, coefs[b], r);
            total += row.value;
            for (int k = 0; k < D; k++) gradient[k] += row.slope * X[r][k];
        }
        expect("loss", sums[b][D], total, 8 * epsilon * (total + ROWS * reach));
        for (int k = 0; k < D; k++)
            expect("gradient", sums[b][k], gradient[k], 2 * epsilon * ROWS * reach);
    }
}

static void check_hessian(const fp_kernels *kernels, fp_loss loss) {
    const double *coef = coefs[2]; /* no score is far enough out to have its curvature raised */
    double hessian[D][D] = {0};
    kernels->add_hessian(loss, span, coef, 1, scratch, hessian[0]);
    for (int i = 0; i < D; i++)
        for (int j = i; j < D; j++) {
            long double exact = 0;
            for (int r = 0; r < ROWS; r++)
                exact += loss_of(loss, coef, r).curvature * X[r][i] * X[r][j];
            expect("Hessian", hessian[i][j], exact, 4 * DBL_EPSILON * ROWS);
        }
}

static void check_columns(const fp_kernels *kernels) {
    const uint32_t signs[TILES] = {mrand48(), mrand48()};
    double low[D + 8] = {0}, high[D + 8] = {0}, total[D + 8] = {0}, signed_total[D] = {0};
    kernels->summarise(&table, order, ROWS, low, high, total);
    kernels->add_signed_rows(span, signs, TILES, 1, scratch, signed_total);
    for (int k = 0; k < D; k++) {
        long double least = 0, most = 0, sum = 0, signed_sum = 0;
        for (int r = 0; r < ROWS; r++) {
            least = fminl(least, X[r][k]), most = fmaxl(most, X[r][k]), sum += X[r][k];
            signed_sum += signs[r / FP_TILE_ROWS] >> r % FP_TILE_ROWS & 1 ? -X[r][k] : X[r][k];
        }
        expect("minimum", low[k], least, 0);
        expect("maximum", high[k], most, 0);
        expect("sum", total[k], sum, DBL_EPSILON * ROWS);
        expect("signed sum", signed_total[k], signed_sum, DBL_EPSILON * ROWS);
    }
}

/* Each product is a part of the Gram matrix of the top of X, over its first `width` columns. */
static void check_products(const fp_kernels *kernels, int width) {
    double transposed[D][D], outer[D][D] = {0}, combined[D] = {0}, dots[D];
    for (int i = 0; i < D; i++)
        for (int j = 0; j < D; j++) transposed[i][j] = X[j][i];
    kernels->add_outer_products(outer[0], 1, X[0], X[0], D, width, D, width);
    kernels->combine(combined, 1, transposed[0], X[0], D, width, width);
    kernels->dot_rows(dots, transposed[0], transposed[0], D, D, width);
    for (int i = 0; i < D; i++)
        for (int j = 0; j < D; j++) {
            long double exact = 0, allowed = DBL_EPSILON * D;
            for (int r = 0; r < width; r++) exact += (long double)X[r][i] * X[r][j];
            expect("outer products", outer[i][j], j < width ? exact : 0, allowed);
            if (i > 0) continue;
            expect("combination", combined[j], j < width ? exact : 0, allowed);
            expect("dot product", dots[j], exact, allowed);
        }
}

/* The complement of the squared error needs the exponential and the normal law, and its terms the
 * logarithm. Rows lie at all distances from the cap. */
static void check_terms(const fp_kernels *kernels) {
    static double squares[FP_PANEL_ROWS];
    static fp_panel panel = {.squares = squares, .n_rows = ROWS, .n_bands = 1};
    static fp_moments found;
    const double ceiling = 1.04, variance = 0.04, rates[FP_WINDOW] = {0.01, 1, 7};
    for (int r = 0; r < ROWS; r++) {
        panel.scores[r] = 4 * drand48() - 2;
        squares[r] = pow(drand48(), 4);
    }
    kernels->find_moments((fp_majorant){FP_squared_error_complement, ceiling, variance}, &panel,
                          &variance, &found);
    for (int r = 0; r < ROWS; r++) {
        const long double e = panel.scores[r], v = variance * squares[r], scale = sqrtl(2 * v);
        const long double low = (-1 - e) / scale, high = (1 - e) / scale;
        const long double edges = (1 - e) * expl(-low * low) + (1 + e) * expl(-high * high);
        const long double below_cap = (1 - e * e - v) * (erfl(high) - erfl(low)) / 2;
        const long double mean = v + below_cap + edges * sqrtl(v / (2 * M_PI));
        expect("mean", found.mean[r], mean, 8 * DBL_EPSILON);
    }

    double slopes[FP_WINDOW], sums[FP_WINDOW];
    for (int k = 0; k < FP_WINDOW; k++) slopes[k] = -expm1(-rates[k]) / ceiling;
    for (int r = 0; r < ROWS; r++) found.floor[r] = found.mean[r], found.variance[r] = 0;
    kernels->sum_terms(&found, rates, slopes, sums);
    for (int k = 0; k < FP_WINDOW; k++) {
        long double exact = 0;
        for (int r = 0; r < ROWS; r++) exact -= log1pl(-(long double)slopes[k] * found.mean[r]);
        expect("terms", sums[k], exact, 4 * DBL_EPSILON * (ROWS + exact));
    }
}

int main(void) {
    const fp_kernels *sets[FP_KERNEL_SETS];
    const int count = fp_supported_kernels(sets);
    srand48(0);
    for (int set = 0; set < count; set++) {
        for (int problem = 0; problem < 20; problem++) {
            draw_problem();
            pack_tiles(sets[set], problem % 2, problem % 3 == 0);
            for (fp_loss loss = FP_LOGISTIC; loss <= FP_SQUARED; loss++) {
                check_pass(sets[set]->sum_losses, loss, DBL_EPSILON);
                check_pass(sets[set]->sum_losses_roughly, loss, FLT_EPSILON);
                check_hessian(sets[set], loss);
            }
            check_columns(sets[set]);
            check_terms(sets[set]);
            check_products(sets[set], 1 + problem % D);
        }
        printf("%s: %d failures\n", sets[set]->name, failures);
    }
    return failures > 0;
}
