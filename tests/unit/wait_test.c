/* How the scheduler hooks divide a wait between being blocked and waiting for a CPU. */
#include <setjmp.h>

#include "util/base.h"

#include "schedule.h"

#include <cmocka.h>

enum moment {
	EARLIER_WAKE_UP = 10,
	EARLIER_ARRIVAL = 20,
	LEAVING = 90,
	LEFT = 100,
	WAKE_UP = 700,
	ARRIVAL = 1000,
};

static u64 blocked_until(enum moment last_wake_up)
{
	struct record_wait wait = { .header.time_ns = LEFT,
				    .woken_ns = last_wake_up,
				    .resumed_ns = EARLIER_ARRIVAL };

	return blocked_until_ns(&wait, ARRIVAL);
}

static void a_thread_is_blocked_until_it_is_woken(void **state)
{
	assert_int_equal(blocked_until(WAKE_UP), WAKE_UP);
}

static void a_thread_that_is_woken_on_its_way_out_is_never_blocked(void **state)
{
	assert_int_equal(blocked_until(LEAVING), LEFT);
}

static void a_missed_wake_up_is_no_wait_for_a_cpu(void **state)
{
	assert_int_equal(blocked_until(EARLIER_WAKE_UP), ARRIVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thread_is_blocked_until_it_is_woken),
		cmocka_unit_test(a_thread_that_is_woken_on_its_way_out_is_never_blocked),
		cmocka_unit_test(a_missed_wake_up_is_no_wait_for_a_cpu),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
