/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stops for the self-test. They use no wait, which would swallow the sign of a reset. */
#include "target/control.h"
#include "selftest/check.h"
#include "target/comparators.h"

#define NUDGE_NS (2 * CYC_NS_PER_MS)
#define REST_NS (2 * CYC_NS_PER_MS)
#define ARRIVAL_NS (300 * CYC_NS_PER_MS)
#define LOOK_PAUSE_NS (100 * CYC_NS_PER_US)

void cyc_selftest_end_halt(struct cyc_selftest *test)
{
	if (test->halted_since_ns)
		test->halted_ns += cyc_clock_now() - test->halted_since_ns;
	test->halted_since_ns = 0;
}

static void begin_halt(struct cyc_selftest *test, uint64_t ns)
{
	if (!test->halted_since_ns)
		test->halted_since_ns = ns;
}

static int read_stop(struct cyc_selftest *test, struct cyc_selftest_stop *stop, struct cyc_error *err)
{
	struct cyc_target *target = test->target;
	struct cyc_batch batch = { 0 };
	const struct cyc_register_read pc = cyc_control_queue_register(&batch, CYC_REG_PC);
	const uint32_t *cyccnt =
		cyc_batch_read(&batch, target->core.counter == CYC_COUNTER_READY ? DWT_CYCCNT : DWT_CTRL);
	int status = cyc_target_run(target, &batch, err);

	cyc_control_count_halt(target);
	stop->cyccnt = *cyccnt;
	if (!status && !cyc_control_take_register(target, pc, &stop->pc) && target->resets == test->resets)
		status = cyc_control_read_registers(target, CYC_REG_PC, &stop->pc, 1, err);
	/* A watchdog that runs on in a halt must not get to bite again. */
	if (!status && target->resets != test->resets)
		return cyc_fail(err, CYC_BUSY, "the chip has reset");
	return status;
}

int cyc_selftest_halt(struct cyc_selftest *test, struct cyc_selftest_stop *stop, struct cyc_error *err)
{
	begin_halt(test, cyc_clock_now());
	stop->came = false;

	const int status = cyc_control_halt(test->target, err);

	return status ? status : read_stop(test, stop, err);
}

static int move(struct cyc_selftest *test, struct cyc_batch *batch, bool masked, uint64_t patience_ns,
		struct cyc_selftest_stop *stop, struct cyc_error *err)
{
	struct cyc_target *target = test->target;

	if (target->state.halted)
		cyc_control_queue_resume(target, batch, masked);

	const uint32_t *dhcsr = cyc_target_queue_status(batch);
	int status = cyc_link_run(target->link, batch, err);
	const uint64_t start_ns = cyc_clock_now();
	uint64_t look_ns = start_ns;

	if (status)
		return status;
	cyc_target_take_status(target, *dhcsr);
	if (!masked)
		cyc_selftest_end_halt(test);
	for (bool is_last = false; !status && !target->state.halted && !is_last;) {
		cyc_clock_sleep_until(look_ns + LOOK_PAUSE_NS);
		look_ns = cyc_clock_now();
		is_last = look_ns - start_ns > patience_ns || !cyc_selftest_goes_on(test);
		status = cyc_target_poll(target, err);
	}
	if (status || !target->state.halted)
		return status ? status : cyc_selftest_halt(test, stop, err);
	begin_halt(test, look_ns);
	stop->came = true;
	return read_stop(test, stop, err);
}

int cyc_selftest_nudge(struct cyc_selftest *test, struct cyc_batch *batch, struct cyc_selftest_stop *stop,
		       struct cyc_error *err)
{
	return move(test, batch, true, NUDGE_NS, stop, err);
}

int cyc_selftest_run_to(struct cyc_selftest *test, uint32_t address, struct cyc_selftest_stop *stop,
			struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };

	cyc_breakpoints_queue(test->target, &batch, &address, 1);

	const int status = move(test, &batch, false, ARRIVAL_NS, stop, err);

	stop->came &= stop->pc == address;
	return status;
}

int cyc_selftest_rest(struct cyc_selftest *test, struct cyc_selftest_stop *stop, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };

	cyc_breakpoints_queue(test->target, &batch, NULL, 0);
	return move(test, &batch, false, REST_NS + cyc_random_below(&test->random, REST_NS), stop, err);
}
