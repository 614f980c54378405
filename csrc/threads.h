/* What the core needs of OpenMP, with single-threaded meanings for a build without it. */
#ifndef FAIRPOOL_THREADS_H
#define FAIRPOOL_THREADS_H

#include <sched.h>
#include <stddef.h>
#include <time.h>

/* Good to some milliseconds, and several times as quick to read. */
#ifdef CLOCK_MONOTONIC_COARSE
#define FP_COARSE_CLOCK CLOCK_MONOTONIC_COARSE
#else
#define FP_COARSE_CLOCK CLOCK_MONOTONIC
#endif

#ifdef _OPENMP
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

#define FP_HAS_OPENMP 1
#define fp_default_threads omp_get_max_threads

static int fp_lost_team; /* set in a forked child whose OpenMP counts on threads that are gone */

static inline int fp_may_use_threads(void) { return !fp_lost_team; }

static inline void fp_release_team(void) { omp_pause_resource_all(omp_pause_hard); }

/* Whether the OpenMP library in use is LLVM's, or its twin from Intel. The compiler cannot say:
 * conda installs LLVM's under the name of GCC's. */
static inline int fp_openmp_is_llvm(void) {
    Dl_info found;
    if (!dladdr((void *)omp_pause_resource_all, &found)) return 0;
    void *library = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!library) return 0;
    int is_llvm = dlsym(library, "__kmpc_fork_call") != NULL;
    dlclose(library);
    return is_llvm;
}

/* LLVM's library leaves forks unguarded when told to, as importing scikit-learn does. */
static inline void fp_note_lost_team(void) { fp_lost_team |= getenv("KMP_INIT_AT_FORK") != NULL; }

/* A forked child would wait for ever on its parent's team, which it does not inherit. With GCC's
 * library, release the team first. LLVM's guards forks itself, and meanwhile holds a lock that
 * releasing a team needs. */
static inline void fp_guard_fork(void) {
    if (fp_openmp_is_llvm())
        pthread_atfork(NULL, NULL, fp_note_lost_team);
    else
        pthread_atfork(fp_release_team, NULL, NULL);
}
#else
#define FP_HAS_OPENMP 0
static inline int fp_default_threads(void) { return 1; }
static inline int fp_may_use_threads(void) { return 0; }
static inline void fp_guard_fork(void) {}
#endif

static inline ptrdiff_t fp_fetch_add(ptrdiff_t *counter, ptrdiff_t amount) {
    return __atomic_fetch_add(counter, amount, __ATOMIC_SEQ_CST);
}

static inline ptrdiff_t fp_fetch(const ptrdiff_t *counter) {
    return __atomic_load_n(counter, __ATOMIC_SEQ_CST);
}

#endif
