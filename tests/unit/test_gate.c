/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "suite.h"

#include "report/gate/diff.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct cyc_error err;

static void send(struct cyc_result *result, struct cyc_event event)
{
	ck_assert_ok(cyc_result_add(result, &event, &err), err);
}

/* f has 100 calls, of 1 to 100 cycles. */
static struct cyc_result *hundred_calls(void)
{
	struct cyc_result *result = NULL;

	ck_assert_ok(cyc_result_new(NULL, NULL, 0, &result, &err), err);
	send(result, (struct cyc_event){ CYC_EVENT_TIMING, .timing = { .name = "f" } });
	for (uint64_t cycles = 1; cycles <= 100; cycles++)
		send(result, (struct cyc_event){ CYC_EVENT_CALL, .call.call = { cycles, cycles, cycles } });
	return result;
}

static void assert_verdict(const struct cyc_result *result, const char *text, const char *verdict,
			   const char *finding)
{
	struct cyc_budgets budgets = { 0 };

	ck_assert_ok(cyc_budgets_add(&budgets, text, &err), err);
	cyc_budgets_judge(&budgets, result);
	ck_assert_str_eq(cyc_verdict_name(budgets.items->verdict), verdict);
	ck_assert_msg(strstr(budgets.items->finding.text, finding), "%s", budgets.items->finding.text);
	cyc_budgets_release(&budgets);
}

START_TEST(a_dropped_call_may_be_the_maximum_unless_it_was_too_short)
{
	struct cyc_result *result = hundred_calls();

	assert_verdict(result, "f:max<=1000", "ok", "the largest of 100 seen");
	send(result, (struct cyc_event){ CYC_EVENT_DROP, .drop = { 0, (enum cyc_drop_cause)_i, 1 } });
	assert_verdict(result, "f:max<=1000",
		       _i == CYC_DROP_TOO_SHORT || _i == CYC_DROP_PENDING ? "ok" : "undecided", "");
	assert_verdict(result, "f:max<=99", "over", "");
	cyc_result_free(result);
}
END_TEST

static const struct {
	uint64_t dropped;
	const char *budget;
	const char *verdict;
} percentiles[] = {
	/* Rank 100 of 101 is the longest call that was seen. */
	{ 1, "f:p99<=100", "ok" },
	{ 1, "f:p99<=99", "undecided" },
	{ 2, "f:p99<=1000", "undecided" },
	{ 1, "f:p100<=1000", "undecided" },
	/* Rank 99 of 110. */
	{ 10, "f:p90<=99", "ok" },
	{ 10, "f:p90<=98", "undecided" },
	{ 10, "f:p90<=89", "over" },
	{ 10, "f:median<=50", "ok" },
	{ 10, "f:mean<=51", "ok" },
};

START_TEST(a_high_percentile_must_hold_with_the_dropped_calls_as_the_longest)
{
	struct cyc_result *result = hundred_calls();

	send(result,
	     (struct cyc_event){ CYC_EVENT_DROP, .drop = { 0, CYC_DROP_UNPAIRED, percentiles[_i].dropped } });
	assert_verdict(result, percentiles[_i].budget, percentiles[_i].verdict, "");
	cyc_result_free(result);
}
END_TEST

static void add_irq(struct cyc_result *result, uint32_t exception, const char *name, uint64_t cycles)
{
	send(result, (struct cyc_event){ CYC_EVENT_IRQ, .irq = { exception, name } });
	for (enum cyc_irq_series series = 0; cycles && series < CYC_IRQ_SERIES_COUNT; series++)
		send(result,
		     (struct cyc_event){ CYC_EVENT_IRQ_FIGURE,
					 .irq_figure = { exception, series, { cycles, cycles, cycles } } });
}

START_TEST(a_try_that_found_the_interrupt_pending_leaves_only_its_latency_open)
{
	struct cyc_result *result = hundred_calls();

	add_irq(result, 16, "uart", 12);
	assert_verdict(result, "uart:latency.max<=100", "ok", "");
	send(result, (struct cyc_event){ CYC_EVENT_IRQ_DROP, .irq_drop = { 16, CYC_DROP_PENDING, 3 } });
	assert_verdict(result, "uart:latency.max<=100", "undecided", "the 3 dropped");
	assert_verdict(result, "uart:duration.max<=100", "ok", "");
	cyc_result_free(result);
}
END_TEST

static void summarise(const struct cyc_result *result, bool through_json, struct cyc_summary *summary)
{
	char path[] = "/tmp/cyccnt-gate-XXXXXX";
	const struct cyc_format *json;

	if (!through_json) {
		ck_assert_ok(cyc_summary_of_result(result, summary, &err), err);
		return;
	}

	FILE *out = fdopen(mkstemp(path), "w");

	ck_assert_ok(cyc_format_find("json", &json, &err), err);
	ck_assert_ok(cyc_report_write(&(struct cyc_report){ .result = result }, json, out, &err), err);
	fclose(out);
	ck_assert_ok(cyc_summary_read(path, summary, &err), err);
	unlink(path);
}

static void assert_change(const struct cyc_change *change, const char *name, enum cyc_change_kind kind,
			  bool fails)
{
	ck_assert_str_eq(change->name, name);
	ck_assert_int_eq(change->kind, kind);
	ck_assert_int_eq(change->fails, fails);
}

START_TEST(diff_lists_what_was_not_timed)
{
	struct cyc_result *result = hundred_calls();
	struct cyc_summary before;
	struct cyc_summary after;
	struct cyc_diff diff = { &before, &after, .gated = true };

	summarise(result, false, &before);
	send(result, (struct cyc_event){ CYC_EVENT_TIMING, .timing = { 1, "never" } });
	add_irq(result, 16, "quiet", 0);
	add_irq(result, 17, "lost", 0);
	send(result, (struct cyc_event){ CYC_EVENT_IRQ_DROP, .irq_drop = { 17, CYC_DROP_OVERFLOW, 1 } });
	summarise(result, _i, &after);
	ck_assert_ok(cyc_diff_compare(&diff, &err), err);
	ck_assert_uint_eq(diff.changes.count, 4);
	assert_change(&diff.changes.items[0], "f", CYC_CHANGE_SAME, false);
	assert_change(&diff.changes.items[1], "never", CYC_CHANGE_UNTIMED, true);
	assert_change(&diff.changes.items[2], "quiet", CYC_CHANGE_UNTIMED, false);
	assert_change(&diff.changes.items[3], "lost", CYC_CHANGE_UNTIMED, true);
	free(diff.changes.items);
	cyc_summary_release(&before);
	cyc_summary_release(&after);
	cyc_result_free(result);
}
END_TEST

static const struct {
	enum cyc_drop_cause cause;
	uint64_t before;
	uint64_t after;
	enum cyc_change_kind kind;
} losses[] = {
	{ CYC_DROP_UNPAIRED, 0, 25, CYC_CHANGE_DROPPED }, { CYC_DROP_UNPAIRED, 0, 2, CYC_CHANGE_SAME },
	{ CYC_DROP_UNPAIRED, 20, 25, CYC_CHANGE_SAME },   { CYC_DROP_UNPAIRED, 25, 0, CYC_CHANGE_SAME },
	{ CYC_DROP_TOO_SHORT, 0, 25, CYC_CHANGE_SAME },   { CYC_DROP_HOST_STALLED, 0, 25, CYC_CHANGE_SAME },
};

START_TEST(diff_fails_a_run_that_lost_clearly_more_calls)
{
	const size_t row = (size_t)_i / 2;
	struct cyc_summary summaries[2];
	struct cyc_diff diff = { &summaries[0], &summaries[1], .gated = true };

	for (int i = 0; i < 2; i++) {
		struct cyc_result *result = hundred_calls();

		send(result, (struct cyc_event){ CYC_EVENT_DROP,
						 .drop = { 0, losses[row].cause,
							   i ? losses[row].after : losses[row].before } });
		summarise(result, _i % 2, &summaries[i]);
		cyc_result_free(result);
	}
	ck_assert_ok(cyc_diff_compare(&diff, &err), err);
	assert_change(diff.changes.items, "f", losses[row].kind, losses[row].kind == CYC_CHANGE_DROPPED);
	free(diff.changes.items);
	cyc_summary_release(&summaries[0]);
	cyc_summary_release(&summaries[1]);
}
END_TEST

START_TEST(a_result_equals_its_own_json)
{
	struct cyc_result *result = hundred_calls();
	struct cyc_summary summaries[2];
	struct cyc_diff diff = { &summaries[0], &summaries[1], .gated = true };

	send(result, (struct cyc_event){ CYC_EVENT_CALL, .call.call = { 7, 5, 11 } });
	add_irq(result, 16, "shared", 10);
	add_irq(result, 17, "shared", 2000);
	for (int i = 0; i < 2; i++)
		summarise(result, i == _i, &summaries[i]);
	ck_assert_ok(cyc_diff_compare(&diff, &err), err);
	ck_assert_uint_eq(diff.changes.count, 7);
	for (size_t i = 0; i < diff.changes.count; i++)
		assert_change(&diff.changes.items[i], i ? "shared" : "f", CYC_CHANGE_SAME, false);
	free(diff.changes.items);
	cyc_summary_release(&summaries[0]);
	cyc_summary_release(&summaries[1]);
	cyc_result_free(result);
}
END_TEST

START_TEST(brackets_in_a_list_of_calls_do_not_end_it)
{
	static const char text[] =
		"{\"schema\":1,\"timings\":[{\"name\":\"f\",\"calls\":[{\"caller\":\"operator[]\\\"]\\\\\","
		"\"values\":{\"a[0]\":[1]}}],\"count\":1,\"mean\":42}]}";
	char path[] = "/tmp/cyccnt-gate-XXXXXX";
	const int fd = mkstemp(path);
	struct cyc_summary summary;

	ck_assert_int_eq(write(fd, text, strlen(text)), (ssize_t)strlen(text));
	close(fd);
	ck_assert_ok(cyc_summary_read(path, &summary, &err), err);
	unlink(path);
	ck_assert_double_eq(summary.timings.items[0].groups[CYC_GROUP_ALL].mean, 42);
	cyc_summary_release(&summary);
}
END_TEST

CYC_SUITE(gate)
{
	tcase_add_loop_test(tests, a_dropped_call_may_be_the_maximum_unless_it_was_too_short, 0,
			    CYC_DROP_CAUSE_COUNT);
	tcase_add_loop_test(tests, a_high_percentile_must_hold_with_the_dropped_calls_as_the_longest, 0,
			    CYC_COUNT(percentiles));
	tcase_add_test(tests, a_try_that_found_the_interrupt_pending_leaves_only_its_latency_open);
	tcase_add_loop_test(tests, diff_lists_what_was_not_timed, 0, 2);
	tcase_add_loop_test(tests, diff_fails_a_run_that_lost_clearly_more_calls, 0, 2 * CYC_COUNT(losses));
	tcase_add_loop_test(tests, a_result_equals_its_own_json, 0, 2);
	tcase_add_test(tests, brackets_in_a_list_of_calls_do_not_end_it);
}
