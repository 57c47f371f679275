/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job/request_json.h"

#include "base/array.h"
#include "base/text.h"
#include "result/names.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_HZ UINT64_C(100000000000)
#define MAX_SECONDS UINT64_C(1000000000)

enum field_type {
	FIELD_SWITCH,
	FIELD_NUMBER,
	FIELD_SECONDS, /* nanoseconds in the request */
};

struct field {
	const char *key;
	enum field_type type;
	enum cyc_job_kind kind; /* the only job that has it, or ANY_JOB */
	size_t offset;
	uint64_t max;
};

#define ANY_JOB CYC_JOB_KIND_COUNT
#define AT(member) offsetof(struct cyc_request, member)

static const struct field fields[] = {
	{ "clock_hz", FIELD_NUMBER, ANY_JOB, AT(clock_hz), MAX_HZ },
	{ "force", FIELD_SWITCH, ANY_JOB, AT(force), 0 },
	{ "no_halt", FIELD_SWITCH, ANY_JOB, AT(no_halt), 0 },
	{ "count", FIELD_NUMBER, ANY_JOB, AT(count), CYC_MAX_CALLS },
	{ "timeout_seconds", FIELD_SECONDS, ANY_JOB, AT(timeout_ns), MAX_SECONDS },
	{ "spares_link", FIELD_SWITCH, CYC_JOB_MEASURE, AT(measure.spares_link), 0 },
	{ "mask_irq", FIELD_SWITCH, CYC_JOB_MEASURE, AT(measure.mask_irq), 0 },
	{ "with_irq", FIELD_SWITCH, CYC_JOB_MEASURE, AT(measure.with_irq), 0 },
	{ "tree", FIELD_SWITCH, CYC_JOB_MEASURE, AT(measure.tree), 0 },
	{ "depth", FIELD_NUMBER, CYC_JOB_MEASURE, AT(measure.depth), CYC_TREE_MAX_DEPTH },
	{ "max_stops", FIELD_NUMBER, CYC_JOB_MEASURE, AT(measure.max_stops), CYC_MAX_TREE_STOPS },
	{ "freeze_timers", FIELD_SWITCH, ANY_JOB, AT(freeze_timers), 0 },
	{ "reset", FIELD_SWITCH, ANY_JOB, AT(reset), 0 },
	{ "wait_reset", FIELD_SWITCH, ANY_JOB, AT(wait_reset), 0 },
	{ "masked", FIELD_SWITCH, CYC_JOB_IRQ, AT(irq.masked), 0 },
	{ "trigger", FIELD_SWITCH, CYC_JOB_IRQ, AT(irq.trigger), 0 },
	{ "tasks", FIELD_SWITCH, CYC_JOB_SAMPLE, AT(sample.tasks), 0 },
	{ "stacks", FIELD_SWITCH, CYC_JOB_SAMPLE, AT(sample.stacks), 0 },
	{ "seconds", FIELD_SECONDS, ANY_JOB, AT(duration_ns), MAX_SECONDS },
	{ "rate_hz", FIELD_NUMBER, CYC_JOB_SAMPLE, AT(sample.rate_hz), MAX_HZ },
	{ "rate_hz", FIELD_NUMBER, CYC_JOB_WATCH, AT(watch.rate_hz), MAX_HZ },
};

static const char *const kind_names[CYC_JOB_KIND_COUNT] = {
	[CYC_JOB_SAMPLE] = "sample",
	[CYC_JOB_MEASURE] = "measure",
	[CYC_JOB_IRQ] = "irq",
	[CYC_JOB_WATCH] = "watch",
};

static int refuse_write(struct cyc_error *err)
{
	return cyc_fail(
		err, CYC_INVALID,
		"--trigger-write is refused remotely, since a daemon never writes the target's memory; "
		"use --trigger, or run the command under 'cyccnt lend'");
}

static bool belongs(const struct field *field, const struct cyc_request *request)
{
	return field->kind == ANY_JOB || field->kind == request->kind;
}

/* NULL for a default, which an older daemon then need not know. */
static json_t *field_to_json(const struct field *field, const struct cyc_request *request, bool *failed)
{
	const struct cyc_request usual = cyc_request_make(request->kind);
	const void *value = (const char *)request + field->offset;
	json_t *json;

	if (!belongs(field, request) ||
	    memcmp(value, (const char *)&usual + field->offset,
		   field->type == FIELD_SWITCH ? sizeof(bool) : sizeof(uint64_t)) == 0)
		return NULL;
	if (field->type == FIELD_SWITCH)
		json = json_boolean(*(const bool *)value);
	else if (field->type == FIELD_NUMBER)
		json = json_integer((json_int_t) * (const uint64_t *)value);
	else
		json = json_real(cyc_seconds(*(const uint64_t *)value));
	*failed |= !json;
	return json;
}

int cyc_request_to_json(const struct cyc_request *request, json_t **json, struct cyc_error *err)
{
	if (request->kind == CYC_JOB_IRQ && request->irq.trigger_write)
		return refuse_write(err);
	if (request->kind == CYC_JOB_MEASURE && request->measure.stop_over)
		return cyc_fail(
			err, CYC_INVALID,
			"--stop-over is refused remotely, since a daemon never leaves a core halted; run the "
			"command and your debugger under 'cyccnt lend'");
	if (request->task_var)
		return cyc_fail(err, CYC_INVALID,
				"--task-var is refused remotely, since a daemon shows no variable that a "
				"client names; use "
				"--tasks, or run the command under 'cyccnt lend'");

	json_t *object = json_pack("{ss ss s[]}", "kind", kind_names[request->kind], "method",
				   cyc_method_name(request->method), "what");
	bool failed = !object;

	for (size_t i = 0; i < request->what_count; i++)
		failed |= json_array_append_new(json_object_get(object, "what"),
						json_string(request->what[i])) != 0;
	if (request->kind == CYC_JOB_MEASURE && request->measure.record_count)
		failed |= json_object_set_new(object, "record", json_array()) != 0;
	for (size_t i = 0; request->kind == CYC_JOB_MEASURE && i < request->measure.record_count; i++)
		failed |= json_array_append_new(json_object_get(object, "record"),
						json_string(request->measure.record[i])) != 0;
	for (size_t i = 0; i < CYC_COUNT(fields); i++) {
		json_t *value = field_to_json(&fields[i], request, &failed);

		failed |= value && json_object_set_new(object, fields[i].key, value) != 0;
	}
	if (failed) {
		json_decref(object);
		return cyc_fail(err, CYC_INVALID, "the request cannot be sent: a name in it is not UTF-8");
	}
	*json = object;
	return 0;
}

static int read_field(const struct field *field, const json_t *json, struct cyc_request *request,
		      struct cyc_error *err)
{
	/* Another job's key is checked, and has no effect. */
	struct cyc_request unused;
	void *value = (char *)(belongs(field, request) ? request : &unused) + field->offset;
	const double number = json_number_value(json);
	const bool in_range = json_is_number(json) && number >= 0 && number <= (double)field->max;

	if (field->type == FIELD_SWITCH) {
		*(bool *)value = json_is_true(json);
		return json_is_boolean(json) ? 0 : cyc_fail(err, CYC_INVALID, "must be true or false");
	}
	if (!in_range || (field->type == FIELD_NUMBER && number != floor(number)))
		return cyc_fail(err, CYC_INVALID, "must be a %snumber from 0 to %" PRIu64,
				field->type == FIELD_NUMBER ? "whole " : "", field->max);
	*(uint64_t *)value = (uint64_t)llround(field->type == FIELD_NUMBER ? number : number * 1e9);
	return 0;
}

static int read_names(const json_t *json, struct cyc_request *request,
		      int (*add)(struct cyc_request *, const char *, struct cyc_error *),
		      struct cyc_error *err)
{
	int status = json_is_array(json) ? 0 : cyc_fail(err, CYC_INVALID, "must be an array of names");

	for (size_t i = 0; !status && i < json_array_size(json); i++) {
		const char *name = json_string_value(json_array_get(json, i));

		status = name ? add(request, name, err)
			      : cyc_fail(err, CYC_INVALID, "must be an array of names");
	}
	return status;
}

static int read_member(const char *key, const json_t *json, struct cyc_request *request,
		       struct cyc_error *err)
{
	struct cyc_nearest nearest = { .typed = key };
	const struct field *field = NULL;

	if (strcmp(key, "kind") == 0)
		return 0;
	if (strcmp(key, "trigger_write") == 0)
		return refuse_write(err);
	if (strcmp(key, "what") == 0)
		return read_names(json, request, cyc_request_add, err);
	if (strcmp(key, "record") == 0 && request->kind == CYC_JOB_MEASURE)
		return read_names(json, request, cyc_request_record, err);
	if (strcmp(key, "method") == 0)
		return cyc_request_set_method(request, json_is_string(json) ? json_string_value(json) : "",
					      err);
	cyc_nearest_offer(&nearest, "what");
	cyc_nearest_offer(&nearest, "method");
	for (size_t i = 0; i < CYC_COUNT(fields); i++) {
		if (strcmp(key, fields[i].key) == 0 && (!field || belongs(&fields[i], request)))
			field = &fields[i];
		cyc_nearest_offer(&nearest, fields[i].key);
	}
	if (field)
		return read_field(field, json, request, err);
	if (nearest.best)
		return cyc_fail(err, CYC_INVALID, "unknown key; did you mean \"%s\"?", nearest.best);
	return cyc_fail(err, CYC_INVALID, "unknown key");
}

int cyc_request_from_json(json_t *json, struct cyc_request *request, struct cyc_error *err)
{
	const char *name = json_string_value(json_object_get(json, "kind"));
	enum cyc_job_kind kind = 0;
	const char *key;
	const json_t *value;

	while (name && kind < CYC_JOB_KIND_COUNT && strcmp(name, kind_names[kind]) != 0)
		kind++;
	if (!name || kind == CYC_JOB_KIND_COUNT)
		return cyc_fail(err, CYC_INVALID,
				"\"kind\": must be \"info\", \"measure\", \"sample\", \"irq\" or \"watch\"");
	*request = cyc_request_make(kind);
	json_object_foreach(json, key, value) {
		const int status = read_member(key, value, request, err);

		if (status) {
			cyc_error_prefix(err, "\"%.60s\": ", key);
			return status;
		}
	}
	return cyc_request_check(request, err);
}
