/* What the core needs of OpenMP, with single-threaded meanings for a build without it. */
#ifndef FAIRPOOL_THREADS_H
#define FAIRPOOL_THREADS_H

#include <sched.h>
#include <stddef.h>

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>

#define FP_HAS_OPENMP 1
#define fp_default_threads omp_get_max_threads

static inline void fp_release_team(void) { omp_pause_resource_all(omp_pause_hard); }

/* A forked child would wait for ever on its parent's team, which it does not inherit. */
static inline void fp_guard_fork(void) { pthread_atfork(fp_release_team, NULL, NULL); }
#else
#define FP_HAS_OPENMP 0
static inline int fp_default_threads(void) { return 1; }
static inline void fp_guard_fork(void) {}
#endif

static inline ptrdiff_t fp_fetch_add(ptrdiff_t *counter, ptrdiff_t amount) {
    return __atomic_fetch_add(counter, amount, __ATOMIC_SEQ_CST);
}

static inline ptrdiff_t fp_fetch(const ptrdiff_t *counter) {
    return __atomic_load_n(counter, __ATOMIC_SEQ_CST);
}

#endif
