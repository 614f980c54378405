/* The anchored bound's row terms, its priors' cost, and the root of its inequality. Compiled once
 * per instruction set. */
#include "majorants.h"
#include "tiles.h"

_Static_assert(FP_PANEL_ROWS % (ABREAST * LANES) == 0, "find_noises reads whole vectors");

/* Added to each row's noise: the formulas divide by it, and it changes no other digit. */
#define LEAST_NOISE 1e-100
/* More than the rounding error of a difference of numbers near θ, at the largest rate. */
#define ROUNDING 1e-12
/* From the best single bet, these settle the root to about nine digits. */
#define NEWTON_STEPS 4

INLINE void find_noises(const fp_panel *panel, const double *variances, double *noises) {
    for (ptrdiff_t r = 0; r < panel->n_rows; r += ABREAST * LANES) {
        vec sums[ABREAST];
        EACH_ABREAST(v) sums[v] = splat(LEAST_NOISE);
        for (ptrdiff_t band = 0; band < panel->n_bands; band++) {
            const double *squares = panel->squares + band * FP_PANEL_ROWS + r;
            EACH_ABREAST(v) sums[v] += variances[band] * load(squares + v * LANES);
        }
        EACH_ABREAST(v) store(noises + r + v * LANES, sums[v]);
    }
}

/* A row whose noise is too large for the majorant, or whose score is NaN, gives up: it counts as
 * the worst value, 1. */
INLINE void apply(moments formula(noisy_row), fp_majorant majorant, const fp_panel *panel,
                  fp_moments *restrict found) {
    for (ptrdiff_t r = 0; r < panel->n_rows; r += LANES) {
        const vec noise = load(found->noise + r);
        const vec score = load(panel->scores + r), target = load(panel->targets + r);
        const bits works = (bits)(noise <= majorant.max_noise) & (bits)(score == score);
        const moments own = formula((noisy_row){score, target, noise, majorant.max_noise});
        store(found->floor + r, choose(works, own.floor, splat(1)));
        store(found->mean + r, choose(works, cut_above(own.mean, majorant.ceiling), splat(1)));
        store(found->variance + r, keep(works, own.variance));
    }
}

void FOR_THIS_SET(fp_find_moments)(fp_majorant majorant, const fp_panel *panel,
                                   const double *variances, fp_moments *found) {
    find_noises(panel, variances, found->noise);
#define APPLY(name) \
    case FP_##name: apply(name, majorant, panel, found); break;
    switch (majorant.formula) { FP_EACH_FORMULA(APPLY) }
    /* The last vector's other lanes then have a term of 0. */
    for (ptrdiff_t r = panel->n_rows; r % LANES; r++)
        found->floor[r] = found->mean[r] = found->variance[r] = 0;
    found->n_rows = panel->n_rows;
    found->ceiling = majorant.ceiling;
}

void FOR_THIS_SET(fp_sum_terms)(const fp_moments *moments, const double *rates,
                                const double *slopes, double *sums) {
    const double per_ceiling = 1 / moments->ceiling;
    vec totals[FP_WINDOW] = {0};
    for (ptrdiff_t r = 0; r < moments->n_rows; r += LANES) {
        const vec mean = load(moments->mean + r), lift = mean - load(moments->floor + r);
        const vec gap = moments->ceiling - mean;
        /* At the ceiling this is infinite or NaN, and the chord is taken. */
        const vec weight = (load(moments->variance + r) + lift * lift) / (gap * gap);
        EACH_OF(FP_WINDOW, k) {
            const vec room = 1 - slopes[k] * mean, at_mean = -logarithm(room);
            const vec above_tangent = rates[k] + ROUNDING - at_mean - slopes[k] * gap / room;
            totals[k] += smaller(at_mean + weight * above_tangent, rates[k] * per_ceiling * mean);
        }
    }
    EACH_OF(FP_WINDOW, k) sums[k] = add_lanes(totals[k]);
}

void FOR_THIS_SET(fp_find_log_evidence)(const fp_widenings *priors, const double *distances,
                                        const double *units, ptrdiff_t count, double *found) {
    for (ptrdiff_t first = 0; first < count; first += LANES) {
        const int lanes = at_most(LANES, count - first);
        const vec spread = load_part(distances + first, lanes) + priors->n_axes;
        const vec per_unit = 1 / load_part(units + first, lanes);
        vec terms[FP_MOST_WIDENINGS], top = splat(-INFINITY), total = {0};
        for (int k = 0; k < priors->count; k++) {
            const vec widening = 1 + priors->extras[k] * per_unit;
            const vec doubled = spread / widening + priors->n_axes * (logarithm(widening) - 1);
            terms[k] = priors->log_shares[k] - doubled / 2;
            top = larger(terms[k], top);
        }
        for (int k = 0; k < priors->count; k++) total += exponential(terms[k] - top);
        store_part(found + first, top + logarithm(total), lanes);
    }
}

INLINE vec log_wealth(const double *costs, const double *chances, ptrdiff_t n_candidates,
                      ptrdiff_t candidate, const vec *rises) {
    vec paid = splat(costs[candidate]);
    EACH_OF(FP_CHANCES, k) paid += chances[k * n_candidates + candidate] * rises[k];
    return -paid;
}

void FOR_THIS_SET(fp_mix_bets)(const double *costs, const double *chances, ptrdiff_t n_candidates,
                               const double *rises, ptrdiff_t n_bets, double *found) {
    for (ptrdiff_t first = 0; first < n_bets; first += LANES) {
        const int lanes = at_most(LANES, n_bets - first);
        vec own[FP_CHANCES], top = splat(-INFINITY), total = {0};
        EACH_OF(FP_CHANCES, k) own[k] = load_part(rises + k * n_bets + first, lanes);
        for (ptrdiff_t j = 0; j < n_candidates; j++)
            top = larger(log_wealth(costs, chances, n_candidates, j, own), top);
        for (ptrdiff_t j = 0; j < n_candidates; j++)
            total += exponential(log_wealth(costs, chances, n_candidates, j, own) - top);
        store_part(found + first, top + logarithm(total), lanes);
    }
}

/* The bets from `first` on. Past the last, a lane holds one that is worth nothing. */
typedef struct {
    vec slope, exponent;
} bets;

INLINE bets load_bets(const double *slopes, const double *exponents, ptrdiff_t first,
                      ptrdiff_t count) {
    if (first + LANES <= count) return (bets){load(slopes + first), load(exponents + first)};
    bets last = {splat(slopes[first]), splat(INFINITY)};
    for (int lane = 0; first + lane < count; lane++) {
        last.slope[lane] = slopes[first + lane];
        last.exponent[lane] = exponents[first + lane];
    }
    return last;
}

/* Each bet alone gives a bound. The sum's logarithm is convex and rising in the mean, so Newton's
 * method from the best of those never steps below the root, and no term ever exceeds 1. */
double FOR_THIS_SET(fp_solve_bets)(const double *slopes, const double *exponents, ptrdiff_t count,
                                   double size) {
    vec alone = splat(INFINITY);
    for (ptrdiff_t k = 0; k < count; k += LANES) {
        const bets own = load_bets(slopes, exponents, k, count);
        alone = smaller((1 - exponential(-own.exponent)) / own.slope, alone);
    }
    double mean = INFINITY;
    EACH_OF(LANES, lane) mean = alone[lane] < mean ? alone[lane] : mean;

    for (int step = 0; step < NEWTON_STEPS && mean < 1; step++) {
        vec terms = {0}, rises = {0};
        for (ptrdiff_t k = 0; k < count; k += LANES) {
            const bets own = load_bets(slopes, exponents, k, count);
            const vec room = 1 - own.slope * mean;
            const vec term = exponential(size * (-logarithm(room) - own.exponent));
            terms += term;
            rises += term * own.slope / room;
        }
        const double total = add_lanes(terms);
        if (total <= 1) break;
        mean -= log(total) * total / (size * add_lanes(rises));
    }
    return mean;
}
