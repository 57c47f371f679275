/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "suite.h"

#include "measure/watch/plan.h"
#include "result/codec.h"

#include <math.h>
#include <stdlib.h>

#define SAMPLES 100000
#define SPIKE_AT 77777

static const struct cyc_enumerator modes[] = { { UINT64_MAX, "FAULT" } };

static void add(struct cyc_result *result, struct cyc_event event)
{
	struct cyc_error err;

	if (cyc_result_add(result, &event, &err))
		ck_abort_msg("%s", err.message);
}

/* An enum that falls by one a sample, and a float that is 1.5 but for a spike, a NaN and a miss. */
static struct cyc_result *long_run(void)
{
	struct cyc_result *result;
	struct cyc_error err;

	ck_assert_ok(cyc_result_new(NULL, NULL, 0, &result, &err), err);
	add(result,
	    (struct cyc_event){ .kind = CYC_EVENT_VARIABLE,
				.variable = { 0, "mode", { CYC_VALUE_SIGNED, 32, modes, 1 }, false } });
	add(result,
	    (struct cyc_event){ .kind = CYC_EVENT_VARIABLE,
				.variable = { 1, "torque", { CYC_VALUE_FLOAT, 64, NULL, 0 }, true } });
	for (int64_t i = 0; i < SAMPLES; i++) {
		const union cyc_value row[] = { { .integer = -i },
						{ .real = i == SPIKE_AT ? 9
							  : i == 1      ? NAN
									: 1.5 } };
		const struct cyc_sample_stamp stamp = { .cycles = (uint64_t)i * 16, .known = i ? 3 : 1 };

		add(result, (struct cyc_event){ .kind = CYC_EVENT_VALUES,
						.at_ns = (uint64_t)i * 100000,
						.values = { &stamp, row, 1, true, 8 } });
	}
	return result;
}

static void assert_long_run(const struct cyc_values *values)
{
	const struct cyc_watched *mode = &values->variables.items[0], *torque = &values->variables.items[1];
	const uint64_t spike_ns = SPIKE_AT * UINT64_C(100000);
	size_t spikes = 0;

	ck_assert(values->variables.count == 2 && values->has_cycles && values->cycles_error == 8);
	ck_assert(mode->sums.min.integer == 1 - SAMPLES && mode->sums.max.integer == 0 &&
		  mode->sums.last.integer == 1 - SAMPLES);
	ck_assert_double_eq(cyc_watched_mean(mode), (1 - SAMPLES) / 2.0);
	/* Sixteen steps of a ramp have a deviation of 0.298 of its height, and t is 2.131. */
	ck_assert_double_eq_tol(cyc_watched_mean_error(mode), 2.131 * 0.298 * SAMPLES / 4, SAMPLES / 400.0);
	ck_assert_str_eq(mode->type.enumerators[0].name, "FAULT");
	ck_assert(torque->may_tear && torque->sums.missed == 1 && torque->sums.count == SAMPLES - 1 &&
		  torque->sums.finite == SAMPLES - 2);
	ck_assert(torque->sums.min.real == 1.5 && torque->sums.max.real == 9);
	for (const struct cyc_trend_point *point = torque->trend.items;
	     point < torque->trend.items + torque->trend.count; point++)
		spikes += point->max.real == 9 && spike_ns - point->at_ns < torque->trend_step_ns;
	ck_assert(spikes == 1 && torque->trend.count <= CYC_TREND_MAX);

	/* 40 bytes each, so one in four is kept. */
	ck_assert_uint_eq(values->stamps.count, SAMPLES / 4);
	for (size_t i = 0; i < values->stamps.count; i++) {
		const struct cyc_sample_stamp *stamp = &values->stamps.items[i];

		if (stamp->cycles != 64 * i || stamp->at_ns != 400000 * i ||
		    mode->samples[i].integer != -4 * (int64_t)i)
			ck_abort_msg("sample %zu is wrong", i);
	}
}

START_TEST(a_long_run_keeps_its_extremes_and_evenly_spread_samples)
{
	struct cyc_result *result = long_run();

	assert_long_run(&result->values);
	cyc_result_free(result);
}
END_TEST

START_TEST(a_recording_gives_them_back)
{
	struct cyc_result *result = long_run(), *copy;
	struct cyc_error err;

	ck_assert_ok(cyc_result_new(NULL, NULL, 0, &copy, &err), err);
	for (enum cyc_encoding encoding = CYC_ENCODE_SUMS; encoding <= CYC_ENCODE_CALLS; encoding++) {
		struct cyc_blob blob;

		ck_assert_ok(cyc_result_encode(result, encoding, &blob, &err), err);
		ck_assert_ok(cyc_result_decode(copy, blob.bytes, blob.size, 0, &err), err);
		free(blob.bytes);
	}
	assert_long_run(&copy->values);
	cyc_result_free(result);
	cyc_result_free(copy);
}
END_TEST

/* words are what the target gives for the plan's reads. */
static enum cyc_miss sample(const struct cyc_variable *variable, struct cyc_read_plan *plan,
			    const uint32_t *words, size_t count, union cyc_value *value)
{
	const struct cyc_read_plan queued = *plan;
	const uint32_t *at = words;
	struct cyc_batch batch = { 0 };

	cyc_read_plan_queue(variable, &queued, &batch);
	ck_assert_uint_eq(batch.value_count, count);
	for (size_t i = 0; i < batch.access_count; i++)
		ck_assert_uint_eq(batch.accesses[i].address >> 28, 2);

	const enum cyc_miss miss = cyc_read_plan_take(variable, &queued, &at, plan, value);

	ck_assert_ptr_eq(at, words + count);
	return miss;
}

START_TEST(a_carry_between_two_reads_gives_no_value)
{
	const struct cyc_variable wide = { .address = 0x20000000, .size = 8, .type.bits = 64 };
	struct cyc_read_plan plan = { 0 };
	union cyc_value value;

	ck_assert_int_eq(sample(&wide, &plan, (const uint32_t[]){ 1, 0xffffffff, 2 }, 3, &value),
			 CYC_MISS_TORN);
	ck_assert_int_eq(sample(&wide, &plan, (const uint32_t[]){ 2, 5, 2 }, 3, &value), CYC_MISS_NONE);
	ck_assert_uint_eq(value.bits, 0x200000005);
}
END_TEST

START_TEST(a_value_counts_only_while_its_pointer_stays)
{
	const uint32_t one = 0x20000100, two = 0x20000200, uart = 0x40004400;
	const struct cyc_variable behind = {
		.address = 0x20000000, .offsets = { 4 }, .pointer_count = 1, .size = 4, .type.bits = 32
	};
	struct cyc_read_plan plan = { 0 };
	union cyc_value value;

	ck_assert_int_eq(sample(&behind, &plan, (const uint32_t[]){ 0, 0 }, 2, &value), CYC_MISS_NULL);
	ck_assert_int_eq(sample(&behind, &plan, (const uint32_t[]){ one, one }, 2, &value), CYC_MISS_MOVED);
	ck_assert_int_eq(sample(&behind, &plan, (const uint32_t[]){ one, 7, one }, 3, &value), CYC_MISS_NONE);
	ck_assert_uint_eq(value.bits, 7);
	ck_assert_int_eq(sample(&behind, &plan, (const uint32_t[]){ one, 7, two }, 3, &value),
			 CYC_MISS_MOVED);
	/* Both targets are read from now on, the newer first. */
	ck_assert_int_eq(sample(&behind, &plan, (const uint32_t[]){ one, 8, 7, one }, 4, &value),
			 CYC_MISS_NONE);
	ck_assert_uint_eq(value.bits, 7);
	ck_assert_int_eq(sample(&behind, &plan, (const uint32_t[]){ uart, 7, 8, uart }, 4, &value),
			 CYC_MISS_MOVED);
	ck_assert_int_eq(sample(&behind, &plan, (const uint32_t[]){ uart, 7, uart }, 3, &value),
			 CYC_MISS_NOT_MEMORY);
}
END_TEST

CYC_SUITE(values)
{
	tcase_add_test(tests, a_long_run_keeps_its_extremes_and_evenly_spread_samples);
	tcase_add_test(tests, a_recording_gives_them_back);
	tcase_add_test(tests, a_carry_between_two_reads_gives_no_value);
	tcase_add_test(tests, a_value_counts_only_while_its_pointer_stays);
}
