/* What the kernels of the anchored bound's row terms read and write. */
#ifndef FAIRPOOL_TERMS_H
#define FAIRPOOL_TERMS_H

#include <stddef.h>

/* Each is a function in majorants.h. A metric's plan names it in the same words. */
#define FP_EACH_FORMULA(DO)                              \
    DO(brier) DO(brier_complement)                       \
    DO(probability_bias) DO(probability_bias_complement) \
    DO(squared_error) DO(squared_error_complement)       \
    DO(absolute_error) DO(absolute_error_complement)     \
    DO(residual_bias) DO(residual_bias_complement)

#define FP_FORMULA_CODE(name) FP_##name,
typedef enum { FP_EACH_FORMULA(FP_FORMULA_CODE) } fp_formula;

#define FP_FORMULA_NAME(name) #name " "
#define FP_FORMULA_NAMES FP_EACH_FORMULA(FP_FORMULA_NAME)

#define FP_PANEL_ROWS 1056 /* at most; no power of 2, which would put all bands in one cache set */
#define FP_WINDOW 3 /* rates whose terms are summed together */

typedef struct {
    fp_formula formula;
    double ceiling, max_noise;
} fp_majorant;

/* Some rows of one group. Past the last row, the entries are stale but harmless. */
typedef struct {
    double scores[FP_PANEL_ROWS], targets[FP_PANEL_ROWS];
    double *squares; /* FP_PANEL_ROWS for each band */
    ptrdiff_t n_rows, n_bands;
} fp_panel;

/* For each row of a panel, the `v`, `f`, `G` and `V` of the theory page. */
typedef struct {
    double noise[FP_PANEL_ROWS];
    double floor[FP_PANEL_ROWS], mean[FP_PANEL_ROWS], variance[FP_PANEL_ROWS];
    ptrdiff_t n_rows;
    double ceiling;
} fp_moments;

/* Under a posterior with one of `variances` for each band. */
typedef void fp_find_moments(fp_majorant majorant, const fp_panel *panel, const double *variances,
                             fp_moments *found);

/* The sum of `T` over the rows for FP_WINDOW rates θ, each with its slope λ. */
typedef void fp_sum_terms(const fp_moments *moments, const double *rates, const double *slopes,
                          double *sums);

#define FP_MOST_WIDENINGS 16

/* A mixture of priors on some axes. Each one's covariance is the posterior's, times 1 plus its
 * `extras` entry over the posterior's `unit`. */
typedef struct {
    double extras[FP_MOST_WIDENINGS], log_shares[FP_MOST_WIDENINGS];
    int count;
    double n_axes;
} fp_widenings;

/* For each of `count` posteriors, ln Σ share·exp(-KL) over the priors. `distances` are squared, and
 * in the posterior's deviations. */
typedef void fp_find_log_evidence(const fp_widenings *priors, const double *distances,
                                  const double *units, ptrdiff_t count, double *found);

#define FP_CHANCES 4 /* that a mixed bet's payment is linear in */

/* For each bet, ln Σ exp(-cost - chances·rises) over the candidates. `chances` has FP_CHANCES lines
 * with an entry for each candidate, and `rises` as many with one for each bet. */
typedef void fp_mix_bets(const double *costs, const double *chances, ptrdiff_t n_candidates,
                         const double *rises, ptrdiff_t n_bets, double *found);

/* Solve Σ exp(size·(-ln(1 - slope·mean) - exponent)) = 1 for the mean, from above. */
typedef double fp_solve_bets(const double *slopes, const double *exponents, ptrdiff_t count,
                             double size);

#endif
