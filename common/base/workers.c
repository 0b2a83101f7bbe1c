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
};

typedef struct loop {
    struct loop *next;
    pt_task task;
    void *user;
    size_t count;
    atomic_size_t claimed;
    unsigned joined, seats; /* threads so far, the caller included, and at most */
    atomic_uint guests;     /* pool threads that are still inside */
} loop;

struct pt_workers {
    pthread_mutex_t lock;
    pthread_cond_t left;
    sem_t wake;
    loop *loops; /* newest first, so that work in progress ends before more begins */
    bool stopping;
    unsigned started, most;  /* threads, and as many as any loop had seats for */
    unsigned idle, sleeping; /* `idle` ones will look at the loops without being woken */
    pthread_t threads[PT_MAX_THREADS];
    _Alignas(64) atomic_uint postings; /* idle threads watch it, so it has a cache line to itself */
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

static void spin_while_equal(const atomic_uint *value, unsigned old) {
    double until = pt_os_seconds() + SPIN_SECONDS;
    for (unsigned turn = 1; *value == old; turn++) {
        relax();
        if (turn % PAUSES_PER_YIELD)
            continue;
        if (pt_os_seconds() >= until)
            return;
        sched_yield();
    }
}

/* How many more threads a loop has work for. */
static size_t vacancies(const loop *work) {
    size_t claimed = work->claimed;
    return claimed < work->count ? pt_min(work->seats - work->joined, work->count - claimed) : 0;
}

static void *serve(void *argument);

/* Finds threads for the vacancies that the idle ones cannot fill, and releases the lock. */
static void recruit_and_unlock(pt_workers *workers) {
    size_t wanted = 0, woken = 0;
    if (!workers->stopping && (workers->sleeping || workers->started < workers->most))
        for (const loop *work = workers->loops; work; work = work->next)
            wanted += vacancies(work);
    for (int i = 0; i < FAN_OUT && workers->idle < wanted; i++, workers->idle++)
        if (workers->sleeping) {
            workers->sleeping--;
            woken++;
        } else if (workers->started < workers->most &&
                   pt_os_start_thread(&workers->threads[workers->started], serve, workers)) {
            workers->started++;
        } else {
            break;
        }
    pthread_mutex_unlock(&workers->lock);
    while (woken--)
        sem_post(&workers->wake);
}

/* This and the next are entered and left with the lock held. */
static void wait_for_work(pt_workers *workers) {
    unsigned seen = workers->postings;
    pthread_mutex_unlock(&workers->lock);
    spin_while_equal(&workers->postings, seen);
    pt_lock_briefly(&workers->lock);
    if (workers->postings != seen)
        return;
    workers->idle--;
    workers->sleeping++;
    pthread_mutex_unlock(&workers->lock);
    while (sem_wait(&workers->wake) != 0) /* A signal interrupted it. */
        continue;
    pt_lock_briefly(&workers->lock);
}

static void help(pt_workers *workers, loop *work) {
    unsigned worker = work->joined++;
    work->guests++;
    workers->idle--;
    recruit_and_unlock(workers);
    take_tasks(work, worker);
    bool was_last = --work->guests == 0; /* From here on the loop may be gone. */
    pt_lock_briefly(&workers->lock);
    workers->idle++;
    if (was_last)
        pthread_cond_broadcast(&workers->left);
}

static void *serve(void *argument) {
    pt_workers *workers = argument;
    pt_lock_briefly(&workers->lock);
    while (!workers->stopping) {
        loop *work = workers->loops;
        while (work && !vacancies(work))
            work = work->next;
        if (work)
            help(workers, work);
        else
            wait_for_work(workers);
    }
    pthread_mutex_unlock(&workers->lock);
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

static void post(pt_workers *workers, loop *work) {
    pt_lock_briefly(&workers->lock);
    work->next = workers->loops;
    workers->loops = work;
    workers->most = (unsigned)pt_max(workers->most, work->seats - 1);
    workers->postings++;
    recruit_and_unlock(workers);
}

static void withdraw(pt_workers *workers, loop *work) {
    pt_lock_briefly(&workers->lock);
    loop **link = &workers->loops;
    while (*link != work)
        link = &(*link)->next;
    *link = work->next;
    pthread_mutex_unlock(&workers->lock);
    for (unsigned guests, before = 0; (guests = work->guests) && guests != before; before = guests)
        spin_while_equal(&work->guests, guests);
    if (!work->guests)
        return;
    pthread_mutex_lock(&workers->lock);
    while (work->guests)
        pthread_cond_wait(&workers->left, &workers->lock);
    pthread_mutex_unlock(&workers->lock);
}

void pt_workers_run(pt_workers *workers, unsigned threads, size_t count, pt_task task, void *user) {
    PT_DEFAULT_FLOAT_MODE;
    loop work = {.task = task, .user = user, .count = count, .joined = 1};
    work.seats = (unsigned)pt_min(pt_min(threads, count), PT_MAX_THREADS);
    if (work.seats > 1)
        post(workers, &work);
    take_tasks(&work, 0);
    if (work.seats > 1)
        withdraw(workers, &work);
}
