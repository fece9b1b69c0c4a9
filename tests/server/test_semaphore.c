/* A correction's wait is bounded because turns for memory and for cores come in order. */
#include "os/system.h"
#include "server/http/semaphore.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>

#include <cmocka.h>

enum { CAPACITY = 4, CLIENTS = 6 };

typedef struct client {
    semaphore *room;
    atomic_int *entered;
    uint64_t weight;
    atomic_int place; /* in which it went in, from 1 */
    bw_thread thread;
} client;

static void take_turn(void *context) {
    client *self = context;
    semaphore_acquire(self->room, self->weight);
    self->place = ++*self->entered;
    semaphore_release(self->room, self->weight);
}

static const void *last_waiter(semaphore *room) {
    bw_mutex_lock(&room->lock);
    const void *last = room->last;
    bw_mutex_unlock(&room->lock);
    return last;
}

static void a_large_request_is_not_overtaken_by_small_ones_that_would_fit(void **state) {
    (void)state;
    semaphore room = semaphore_of(CAPACITY);
    atomic_int entered = 0;
    client clients[CLIENTS];
    semaphore_acquire(&room, 1);
    for (size_t i = 0; i < CLIENTS; i++) {
        client *each = &clients[i];
        *each = (client){&room, &entered, i == 0 ? CAPACITY + 1 : 1, 0, {take_turn, each}};
        const void *before = last_waiter(&room);
        assert_true(bw_thread_start(&each->thread));
        while (last_waiter(&room) == before && !each->place)
            bw_sleep(1);
    }
    int early = entered;
    semaphore_release(&room, 1);
    for (size_t i = 0; i < CLIENTS; i++)
        bw_thread_join(&clients[i].thread);
    assert_int_equal(early, 0);
    assert_int_equal(clients[0].place, 1);
    assert_int_equal(entered, CLIENTS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_request_is_not_overtaken_by_small_ones_that_would_fit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
