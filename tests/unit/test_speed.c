/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing the SWD clock, against a link whose wires have a limit. */
#include "suite.h"

#include "base/array.h"
#include "probe/speed.h"

#define MHZ 1000000U

struct wires {
	struct cyc_link link;
	uint32_t probe_hz, wires_hz; /* their limits */
	uint32_t highest_hz;         /* that was ever set */
	bool flips_bits;             /* above the limit, in place of failing */
	bool needs_reconnect;
	size_t writes;
};

static void submit(struct cyc_link *link, struct cyc_batch *batch)
{
	struct wires *wires = (struct wires *)link;
	const bool too_fast = link->info.speed_hz > wires->wires_hz;

	for (size_t i = 0; i < batch->access_count; i++)
		wires->writes += batch->accesses[i].kind == CYC_ACCESS_WRITE;
	for (size_t i = 0; i < batch->value_count; i++)
		batch->values[i] = 0x410fc241 ^ (too_fast && i == 7 ? 3 : 0);
	wires->needs_reconnect |= too_fast && !wires->flips_bits;
	batch->failed = wires->needs_reconnect;
	if (batch->failed)
		cyc_error_set(&link->failure, CYC_NO_TARGET, "no answer");
}

static int reconnect(struct cyc_link *link, struct cyc_error *err)
{
	struct wires *wires = (struct wires *)link;

	wires->needs_reconnect = link->info.speed_hz > wires->wires_hz;
	return wires->needs_reconnect ? cyc_fail(err, CYC_NO_TARGET, "no answer") : 0;
}

static int set_speed(struct cyc_link *link, uint32_t hz, struct cyc_error *err)
{
	struct wires *wires = (struct wires *)link;

	(void)err;
	link->info.speed_hz = CYC_MIN(hz, wires->probe_hz);
	wires->highest_hz = CYC_MAX(wires->highest_hz, link->info.speed_hz);
	return 0;
}

static struct wires make(uint32_t probe_hz, uint32_t wires_hz)
{
	static const struct cyc_link_ops ops = { .submit = submit,
						 .reconnect = reconnect,
						 .set_speed = set_speed };

	return (struct wires){
		.link = { .ops = &ops, .info = { .speed_hz = 4 * MHZ, .depth = 2, .reads_per_packet = 100 } },
		.probe_hz = probe_hz,
		.wires_hz = wires_hz
	};
}

static const struct {
	uint32_t probe_hz, wires_hz, chosen_hz, highest_hz;
	bool flips_bits;
} choices[] = {
	{ 30 * MHZ, 100 * MHZ, 30 * MHZ, 30 * MHZ, false }, { 50 * MHZ, 13 * MHZ, 12 * MHZ, 16 * MHZ, false },
	{ 50 * MHZ, 13 * MHZ, 12 * MHZ, 16 * MHZ, true },   { 50 * MHZ, 5 * MHZ, 4 * MHZ, 8 * MHZ, false },
	{ 50 * MHZ, 1500000, 1 * MHZ, 4 * MHZ, false },
};

START_TEST(the_highest_clock_that_passes_is_chosen_without_a_write)
{
	struct wires wires = make(choices[_i].probe_hz, choices[_i].wires_hz);
	struct cyc_error err;

	wires.flips_bits = choices[_i].flips_bits;
	ck_assert_ok(cyc_speed_choose(&wires.link, &err), err);
	ck_assert_uint_eq(wires.link.info.speed_hz, choices[_i].chosen_hz);
	ck_assert_uint_eq(wires.highest_hz, choices[_i].highest_hz);
	ck_assert(!wires.needs_reconnect && !wires.writes);
}

START_TEST(finding_the_limit_leaves_the_clock_as_it_was)
{
	struct wires wires = make(50 * MHZ, 20 * MHZ);
	struct cyc_speed_limit limit;
	struct cyc_error err;

	ck_assert_ok(cyc_speed_find_limit(&wires.link, &limit, &err), err);
	ck_assert_uint_eq(limit.hz, 16 * MHZ);
	ck_assert_uint_eq(wires.link.info.speed_hz, 4 * MHZ);
	ck_assert(!wires.needs_reconnect);
	/* A clock that the user gave is never changed. */
	wires.wires_hz = MHZ;
	ck_assert(!cyc_speed_step_down(&wires.link, CYC_NO_TARGET));
}

START_TEST(errors_lower_the_clock_to_the_default_and_further_only_if_the_test_fails)
{
	struct wires wires = make(12 * MHZ, 100 * MHZ);
	struct cyc_error err;

	ck_assert_ok(cyc_speed_choose(&wires.link, &err), err);
	ck_assert(!cyc_speed_step_down(&wires.link, CYC_FAULT));
	ck_assert(cyc_speed_step_down(&wires.link, CYC_GARBLED));
	ck_assert_uint_eq(wires.link.info.speed_hz, 8 * MHZ);
	ck_assert(cyc_speed_step_down(&wires.link, CYC_NO_TARGET));
	ck_assert(!cyc_speed_step_down(&wires.link, CYC_NO_TARGET));
	ck_assert_uint_eq(wires.link.info.speed_hz, 4 * MHZ);
	wires.wires_hz = 600000;
	ck_assert(cyc_speed_step_down(&wires.link, CYC_NO_TARGET));
	ck_assert_uint_eq(wires.link.info.speed_hz, 500000);
}

START_TEST(a_target_in_standby_costs_no_speed)
{
	struct wires wires = make(24 * MHZ, 100 * MHZ);
	struct cyc_error err;

	ck_assert_ok(cyc_speed_choose(&wires.link, &err), err);
	wires.wires_hz = 0;
	ck_assert(!cyc_speed_step_down(&wires.link, CYC_NO_TARGET));
	ck_assert_uint_eq(wires.link.info.speed_hz, 24 * MHZ);
}

CYC_SUITE(speed)
{
	tcase_add_loop_test(tests, the_highest_clock_that_passes_is_chosen_without_a_write, 0,
			    CYC_COUNT(choices));
	tcase_add_test(tests, finding_the_limit_leaves_the_clock_as_it_was);
	tcase_add_test(tests, errors_lower_the_clock_to_the_default_and_further_only_if_the_test_fails);
	tcase_add_test(tests, a_target_in_standby_costs_no_speed);
}
