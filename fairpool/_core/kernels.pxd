# Declarations of csrc/kernels.h and the headers that it includes, which document them.
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int16_t, int32_t, uint32_t, uint64_t


cdef extern from "kernels.h" nogil:
    enum:
        TILE_ROWS "FP_TILE_ROWS"
        MAX_BATCH "FP_MAX_BATCH"
        SCRATCH_PER_COLUMN "FP_SCRATCH_PER_COLUMN"
        KERNEL_SETS "FP_KERNEL_SETS"

    ctypedef enum Loss "fp_loss":
        LOGISTIC "FP_LOGISTIC"
        SQUARED "FP_SQUARED"

    bint is_quadratic "fp_is_quadratic"(Loss loss)
    double slope_bound "fp_slope_bound"(Loss loss, double risk)

    ctypedef enum Layout "fp_layout":
        DOUBLES "FP_DOUBLES"
        FLOATS "FP_FLOATS"
        SPARSE "FP_SPARSE"

    ctypedef struct Table "fp_table":
        Layout layout
        const void *data
        ptrdiff_t row_stride
        ptrdiff_t column_stride
        int columns
        const ptrdiff_t *starts
        const int32_t *indices

    ctypedef struct Tile "fp_tile":
        void *values
        int32_t *columns
        double *targets
        int32_t width
        int16_t rows
        int16_t height

    ctypedef struct Span "fp_span":
        Tile *tiles
        int n_tiles
        int n_features
        const double *float_offsets

    ctypedef struct Block "fp_block":
        const ptrdiff_t *rows
        const ptrdiff_t *ahead
        int count

    ctypedef struct Spread "fp_spread":
        const double *low
        const double *high
        const double *mean
        double *squares
        double *at_low
        double *at_high

    ctypedef struct Form "fp_form":
        const double *coefs
        ptrdiff_t line
        int n_leading_zeros
        bint is_squared

    const char *FORMULA_NAMES "FP_FORMULA_NAMES"
    enum:
        PANEL_ROWS "FP_PANEL_ROWS"
        WINDOW "FP_WINDOW"
        MOST_WIDENINGS "FP_MOST_WIDENINGS"

    ctypedef int Formula "fp_formula"

    ctypedef struct Majorant "fp_majorant":
        Formula formula
        double ceiling
        double max_noise

    ctypedef struct Panel "fp_panel":
        double *scores
        double *targets
        double *squares
        ptrdiff_t n_rows
        ptrdiff_t n_bands

    ctypedef struct Moments "fp_moments":
        double *noise
        double *floor
        double *mean
        double *variance

    ctypedef struct Widenings "fp_widenings":
        double *extras
        double *log_shares
        int count
        double n_axes

    ctypedef struct Kernels "fp_kernels":
        const char *name
        void (*summarise)(const Table *, const ptrdiff_t *, ptrdiff_t, double *, double *,
                          double *) noexcept nogil
        void (*add_spread)(const Table *, const ptrdiff_t *, ptrdiff_t, Spread) noexcept nogil
        void (*add_hashes)(const Table *, ptrdiff_t, ptrdiff_t, uint64_t *) noexcept nogil
        void (*pack)(const Table *, const double *, const ptrdiff_t *, const double *, Span,
                     double *) noexcept nogil
        void (*sum_losses)(Loss, Span, const double **, int, int, double *, double *) noexcept nogil
        void (*sum_losses_roughly)(Loss, Span, const double **, int, int, double *,
                                   double *) noexcept nogil
        void (*add_hessian)(Loss, Span, const double *, double, double *, double *) noexcept nogil
        void (*add_signed_rows)(Span, const uint32_t *, ptrdiff_t, int, double *,
                                double *) noexcept nogil
        void (*add_forms)(Span, const Form *, int, double *, double *, ptrdiff_t) noexcept nogil
        void (*combine)(double *, double, const double *, const double *, ptrdiff_t, ptrdiff_t,
                        ptrdiff_t) noexcept nogil
        void (*add_outer_products)(double *, double, const double *, const double *, ptrdiff_t,
                                   ptrdiff_t, ptrdiff_t, ptrdiff_t) noexcept nogil
        void (*dot_rows)(double *, const double *, const double *, ptrdiff_t, ptrdiff_t,
                         ptrdiff_t) noexcept nogil
        void (*score_block)(const Table *, Block, const double *, double *) noexcept nogil
        void (*add_block)(const Table *, Block, const double *, double *, double *) noexcept nogil
        double (*differentiate)(Loss, int, const double *, const double *, int,
                                double *) noexcept nogil
        void (*find_moments)(Majorant, const Panel *, const double *, Moments *) noexcept nogil
        void (*sum_terms)(const Moments *, const double *, const double *, double *) noexcept nogil
        void (*find_log_evidence)(const Widenings *, const double *, const double *, ptrdiff_t,
                                  double *) noexcept nogil
        void (*mix_bets)(const double *, const double *, ptrdiff_t, const double *, ptrdiff_t,
                         double *) noexcept nogil
        double (*solve_bets)(const double *, const double *, ptrdiff_t, double) noexcept nogil

    int supported_kernels "fp_supported_kernels"(const Kernels **sets)
