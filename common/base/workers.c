/* Threads join and leave loops without a lock. With one they would do so in turn, which on many
 * cores takes as long as a short loop. The lock is only for sleeping, waking and starting. */
#include "base/workers.h"

#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "base/float_mode.h"
#include "base/os.h"
#include "base/sizes.h"

/* Bands and transfers follow each other closely, and in a virtual machine waking a sleeper can cost
 * this long. */
#define SPIN_SECONDS 400e-6

enum {
    PAUSES_PER_YIELD = 64,
    LOCK_TRIES = 128,
    PAUSES_PER_TRY = 8,
    /* Each thread in a loop wakes or starts at most this many others. So the caller is soon at
     * work, and a short loop ends before it has woken them all. */
    FAN_OUT = 3,
    MOST_LOOPS = 256, /* at once; any more run on their callers alone */
};

/* In a loop's tickets, while threads may join it. */
#define OPEN 0x80000000U

/* Loops belong to the pool, so any thread may look at their atomic fields at any time. */
typedef struct loop {
    _Alignas(64) atomic_uint tickets; /* one for each thread that has joined, the caller included */
    atomic_uint seats;                /* later tickets get no tasks */
    atomic_size_t count, posting;
    atomic_bool in_use;
    pt_task task;
    void *user;
    _Alignas(64) atomic_size_t claimed;
    atomic_size_t returned; /* tickets of threads that have left */
} loop;

struct pt_workers {
    pthread_mutex_t lock;
    pthread_cond_t left;
    sem_t wake;
    pthread_t threads[PT_MAX_THREADS];
    /* These change only under the lock. */
    atomic_uint started, sleeping, waiting_callers, loops_used;
    atomic_bool stopping;
    _Alignas(64) atomic_uint idle; /* threads that will look at the loops without being woken */
    _Alignas(64) atomic_size_t postings;
    loop loops[MOST_LOOPS];
};

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

void pt_lock_briefly(pthread_mutex_t *mutex) {
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        if (pthread_mutex_trylock(mutex) == 0)
            return;
        for (int i = 0; i < PAUSES_PER_TRY; i++)
            relax();
    }
    pthread_mutex_lock(mutex);
}

static void take_tasks(loop *work, unsigned worker) {
    for (size_t index; (index = work->claimed++) < work->count;)
        work->task(work->user, index, worker);
}

/* False if it gave up. */
static bool spin_while_equal(const atomic_size_t *value, size_t old) {
    double until = pt_os_seconds() + SPIN_SECONDS;
    for (unsigned turn = 1; *value == old; turn++) {
        relax();
        if (turn % PAUSES_PER_YIELD)
            continue;
        if (pt_os_seconds() >= until)
            return false;
        sched_yield();
    }
    return true;
}

/* How many more threads a loop has work for. */
static size_t vacancies(const loop *work) {
    unsigned tickets = work->tickets;
    if (!(tickets & OPEN))
        return 0;
    size_t joined = tickets - OPEN, seats = work->seats;
    size_t claimed = work->claimed, count = work->count;
    return joined < seats && claimed < count ? pt_min(seats - joined, count - claimed) : 0;
}

/* The newest comes first, so that work in progress ends before more begins. */
static loop *find_vacancy(pt_workers *workers) {
    loop *newest = NULL;
    for (loop *work = workers->loops; work < workers->loops + workers->loops_used; work++)
        if (vacancies(work) && (!newest || work->posting > newest->posting))
            newest = work;
    return newest;
}

static void *serve(void *argument);

/* Finds threads for the vacancies that the idle ones cannot fill. */
static void recruit(pt_workers *workers, unsigned seats) {
    size_t wanted = 0, woken = 0;
    if (workers->sleeping || workers->started + 1 < seats)
        for (unsigned i = 0; i < workers->loops_used; i++)
            wanted += vacancies(&workers->loops[i]);
    if (!wanted || wanted <= workers->idle)
        return;
    pt_lock_briefly(&workers->lock);
    for (int i = 0; i < FAN_OUT && workers->idle < wanted && !workers->stopping; i++) {
        workers->idle++;
        if (workers->sleeping) {
            workers->sleeping--;
            woken++;
        } else if (workers->started + 1 < seats &&
                   pt_os_start_thread(&workers->threads[workers->started], serve, workers)) {
            workers->started++;
        } else {
            workers->idle--;
            break;
        }
    }
    pthread_mutex_unlock(&workers->lock);
    while (woken--)
        sem_post(&workers->wake);
}

/* It counts itself as sleeping before its last look, so that no posting can miss it. */
static void sleep_unless_posted(pt_workers *workers, size_t seen) {
    pt_lock_briefly(&workers->lock);
    workers->idle--;
    workers->sleeping++;
    bool is_posted = workers->postings != seen;
    workers->sleeping -= is_posted;
    workers->idle += is_posted;
    pthread_mutex_unlock(&workers->lock);
    while (!is_posted && sem_wait(&workers->wake) != 0) /* A signal interrupted it. */
        continue;
}

static void help(pt_workers *workers, loop *work) {
    unsigned ticket = work->tickets++;
    if (!(ticket & OPEN))
        return;
    if (ticket - OPEN < work->seats) {
        workers->idle--;
        recruit(workers, work->seats);
        take_tasks(work, ticket - OPEN);
        workers->idle++;
    }
    work->returned++;
    if (workers->waiting_callers) {
        pt_lock_briefly(&workers->lock);
        pthread_cond_broadcast(&workers->left);
        pthread_mutex_unlock(&workers->lock);
    }
}

static void *serve(void *argument) {
    pt_workers *workers = argument;
    for (size_t seen = workers->postings; !workers->stopping; seen = workers->postings) {
        loop *work = find_vacancy(workers);
        if (work)
            help(workers, work);
        else if (!spin_while_equal(&workers->postings, seen))
            sleep_unless_posted(workers, seen);
    }
    return NULL;
}

pt_workers *pt_workers_new(pt_error **error) {
    pt_workers *workers = pt_alloc_zeroed(1, sizeof *workers, error);
    if (workers) {
        pthread_mutex_init(&workers->lock, NULL);
        sem_init(&workers->wake, 0, 0);
        pthread_cond_init(&workers->left, NULL);
    }
    return workers;
}

void pt_workers_free(pt_workers **handle) {
    pt_workers *workers = *handle;
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    workers->postings++;
    for (; workers->sleeping; workers->sleeping--)
        sem_post(&workers->wake);
    pthread_mutex_unlock(&workers->lock);
    for (unsigned i = 0; i < workers->started; i++)
        pthread_join(workers->threads[i], NULL);
    sem_destroy(&workers->wake);
    pthread_cond_destroy(&workers->left);
    pthread_mutex_destroy(&workers->lock);
    pt_free(workers);
    *handle = NULL;
}

/* NULL if all are in use. */
static loop *take_loop(pt_workers *workers) {
    unsigned i = 0;
    while (i < MOST_LOOPS &&
           (workers->loops[i].in_use || atomic_exchange(&workers->loops[i].in_use, true)))
        i++;
    if (i == MOST_LOOPS)
        return NULL;
    if (i >= workers->loops_used) {
        pt_lock_briefly(&workers->lock);
        workers->loops_used = (unsigned)pt_max(workers->loops_used, i + 1);
        pthread_mutex_unlock(&workers->lock);
    }
    return &workers->loops[i];
}

static void close_loop(pt_workers *workers, loop *work) {
    size_t guests = atomic_exchange(&work->tickets, 0) - OPEN - 1, returned = work->returned;
    while (returned < guests && spin_while_equal(&work->returned, returned))
        returned = work->returned;
    if (returned < guests) {
        pthread_mutex_lock(&workers->lock);
        workers->waiting_callers++;
        while (work->returned < guests)
            pthread_cond_wait(&workers->left, &workers->lock);
        workers->waiting_callers--;
        pthread_mutex_unlock(&workers->lock);
    }
    work->in_use = false;
}

void pt_workers_run(pt_workers *workers, unsigned threads, size_t count, pt_task task, void *user) {
    PT_DEFAULT_FLOAT_MODE;
    unsigned seats = (unsigned)pt_min(pt_min(threads, count), PT_MAX_THREADS);
    loop *work = seats > 1 ? take_loop(workers) : NULL;
    if (!work) {
        for (size_t index = 0; index < count; index++)
            task(user, index, 0);
        return;
    }
    work->task = task;
    work->user = user;
    work->seats = seats;
    work->count = count;
    work->claimed = work->returned = 0;
    work->posting = workers->postings;
    work->tickets = OPEN + 1;
    workers->postings++;
    recruit(workers, seats);
    take_tasks(work, 0);
    close_loop(workers, work);
}
