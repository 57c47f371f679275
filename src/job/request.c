/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job/request.h"

#include "result/names.h"

#include <string.h>

#define DEFAULT_PACKETS_PER_SECOND 2000
#define DEFAULT_TREE_STOPS 5000

struct cyc_request cyc_request_make(enum cyc_job_kind kind)
{
	struct cyc_request request = {
		.kind = kind,
		.count = CYC_DEFAULT_CALLS,
		.timeout_ns = CYC_DEFAULT_TIMEOUT_NS,
	};

	if (kind == CYC_JOB_SAMPLE)
		request.sample.packets_per_second = DEFAULT_PACKETS_PER_SECOND;
	if (kind == CYC_JOB_MEASURE)
		request.measure.max_stops = DEFAULT_TREE_STOPS;
	return request;
}

int cyc_request_add(struct cyc_request *request, const char *what, struct cyc_error *err)
{
	if (request->what_count == CYC_MAX_SITES)
		return cyc_fail(err, CYC_INVALID, "at most %d names can be %s in one run", CYC_MAX_SITES,
				request->kind == CYC_JOB_WATCH ? "watched" : "timed");
	request->what[request->what_count++] = what;
	return 0;
}

int cyc_request_record(struct cyc_request *request, const char *expression, struct cyc_error *err)
{
	struct cyc_measure_request *measure = &request->measure;

	for (size_t i = 0; i < measure->record_count; i++) {
		if (strcmp(measure->record[i], expression) == 0)
			return 0;
	}
	if (measure->record_count == CYC_MAX_RECORDED)
		return cyc_fail(err, CYC_INVALID, "at most %d values can be recorded", CYC_MAX_RECORDED);
	measure->record[measure->record_count++] = expression;
	return 0;
}

bool cyc_request_stops_at(const struct cyc_request *request, uint64_t cycles, uint64_t clock_hz)
{
	const struct cyc_measure_request *measure = &request->measure;

	if (request->kind != CYC_JOB_MEASURE || !measure->stop_over)
		return false;
	return measure->stop_over_is_ns
		       ? (long double)cycles * CYC_NS_PER_S > (long double)measure->stop_over * clock_hz
		       : cycles > measure->stop_over;
}

int cyc_request_set_method(struct cyc_request *request, const char *name, struct cyc_error *err)
{
	for (enum cyc_method method = CYC_METHOD_AUTO; method <= CYC_METHOD_SAMPLE; method++) {
		if (method != CYC_METHOD_READINGS && strcmp(name, cyc_method_name(method)) == 0) {
			request->method = method;
			return 0;
		}
	}
	return cyc_fail(err, CYC_INVALID, "'%s' is not auto, halt, poll, trace or sample", name);
}

const char *cyc_request_halting_option(const struct cyc_request *request)
{
	if (request->kind == CYC_JOB_IRQ && (request->irq.trigger || request->irq.trigger_write))
		return request->irq.trigger_write ? "--trigger-write" : "--trigger";
	if (request->kind == CYC_JOB_IRQ && request->irq.masked)
		return "--masked";
	if (request->kind == CYC_JOB_MEASURE && request->measure.mask_irq)
		return "--mask-irq";
	if (request->kind == CYC_JOB_MEASURE && (request->measure.record_count || request->measure.stop_over))
		return request->measure.stop_over ? "--stop-over" : "--record";
	if (request->freeze_timers)
		return "--freeze";
	if (request->reset)
		return "--reset";
	return request->wait_reset ? "--wait-reset" : NULL;
}

static int check_irq(const struct cyc_request *request, bool never_halts, struct cyc_error *err)
{
	if (request->method == CYC_METHOD_POLL)
		return cyc_fail(err, CYC_INVALID,
				"interrupts are timed by trace, sample or halt, not by poll");
	if (never_halts && cyc_request_halting_option(request))
		return cyc_fail(err, CYC_INVALID, "%s needs to halt the core, which --no-halt forbids",
				cyc_request_halting_option(request));
	if (request->irq.masked && (request->irq.trigger || request->irq.trigger_write))
		return cyc_fail(err, CYC_INVALID, "choose one of --masked and --trigger");
	if (request->irq.trigger && !request->what_count)
		return cyc_fail(err, CYC_INVALID,
				"--trigger runs handlers, so name each, as in 'cyccnt irq --trigger 28'");
	if (request->irq.trigger_write && request->what_count != 1)
		return cyc_fail(err, CYC_INVALID, "name the one IRQ that --trigger-write requests");
	if (request->irq.trigger_write && request->irq.trigger_address % 4)
		return cyc_fail(err, CYC_INVALID,
				"--trigger-write writes a word, so its address must be a multiple of 4");
	return 0;
}

int cyc_request_check(const struct cyc_request *request, struct cyc_error *err)
{
	const bool never_halts = request->no_halt || request->method > CYC_METHOD_HALT;

	if (cyc_request_wants_tree(request) && request->what_count != 1)
		return cyc_fail(err, CYC_INVALID,
				"name one function to follow, as in 'cyccnt tree -e firmware.elf decode'");
	if (cyc_request_wants_tree(request) && request->method > CYC_METHOD_HALT &&
	    request->method != CYC_METHOD_SAMPLE)
		return cyc_fail(err, CYC_INVALID, "for a tree --method is auto, halt or sample");
	if (request->kind == CYC_JOB_MEASURE && !request->what_count)
		return cyc_fail(err, CYC_INVALID,
				"name a function to time, as in 'cyccnt measure -e firmware.elf crc32'");
	if (request->kind == CYC_JOB_WATCH && !request->what_count)
		return cyc_fail(
			err, CYC_INVALID,
			"name a variable to watch, as in 'cyccnt watch -e firmware.elf motor.torque'");
	if (request->no_halt && request->method == CYC_METHOD_HALT)
		return cyc_fail(err, CYC_INVALID,
				"--no-halt and --method halt contradict each other; leave one out");
	if (request->kind == CYC_JOB_SAMPLE && request->method > CYC_METHOD_HALT)
		return cyc_fail(err, CYC_INVALID, "for this command, --method is auto or halt");
	if (request->kind == CYC_JOB_IRQ)
		return check_irq(request, never_halts, err);
	if (never_halts && cyc_request_halting_option(request))
		return cyc_fail(err, CYC_INVALID,
				"%s needs to halt the core, so it works with --method halt only",
				cyc_request_halting_option(request));
	if (request->kind == CYC_JOB_MEASURE && request->measure.mask_irq && request->measure.with_irq)
		return cyc_fail(err, CYC_INVALID, "choose one of --mask-irq and --with-irq");
	if (request->reset && request->wait_reset)
		return cyc_fail(err, CYC_INVALID, "choose one of --reset and --wait-reset");
	return 0;
}
