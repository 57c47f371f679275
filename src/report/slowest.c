/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/slowest.h"

#include "image/code/flow.h"
#include "image/source.h"
#include "report/lookup.h"
#include "report/phrases.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_FRAMES 32

/* With inlined functions, innermost first. */
struct backtrace {
	struct cyc_source frames[MAX_FRAMES];
	size_t count;
};

/* The only call of the function at an address that the image can make, or 0. */
static uint32_t only_call_of(struct cyc_image *image, uint32_t address)
{
	const struct cyc_function *function = cyc_image_function_at(image, address);
	struct cyc_return_sites returns;
	struct cyc_error ignored;

	return function && !cyc_flow_return_sites(image, function, &returns, &ignored) &&
			       returns.is_complete && returns.count == 1
		       ? returns.sites[0].address - 2
		       : 0;
}

/* Where the stack was not read, it goes as far as the image leaves no choice. */
static struct backtrace trace_back(const struct cyc_result *result, const struct cyc_slowest *slowest)
{
	const struct cyc_call_details *details = &slowest->details;
	struct backtrace trace = { .count = 0 };
	uint32_t pc = details->depth ? details->pcs[0] : (slowest->return_address & ~1U) - 2;

	for (size_t next = 1; result->image && pc && next <= CYC_MAX_BACKTRACE; next++) {
		const size_t count = cyc_source_at(result->image, pc, trace.frames + trace.count,
						   MAX_FRAMES - trace.count);

		trace.count += count;
		if (!count)
			break;
		pc = !details->depth         ? only_call_of(result->image, pc)
		     : next < details->depth ? details->pcs[next]
					     : 0;
	}
	return trace;
}

static void write_value(struct cyc_page *page, const struct cyc_named_value *value)
{
	const char *type = value->type ? value->type : "";

	cyc_page_text(page, CYC_STYLE_PLAIN, "with %s%s%s%s%s", type,
		      *type && !strchr("*&", type[strlen(type) - 1]) ? " " : "", value->name,
		      value->text ? " = " : " (not read)", value->text ? value->text : "");
}

void cyc_slowest_write_text(struct cyc_page *page, const struct cyc_result *result,
			    const struct cyc_slowest *slowest)
{
	const struct cyc_call_details *details = &slowest->details;
	const struct backtrace trace = trace_back(result, slowest);
	const uint32_t *r = slowest->arguments;
	struct cyc_label spare;

	cyc_page_text(page, CYC_STYLE_PLAIN, "Slowest: from %s%s",
		      cyc_slowest_caller(result, slowest, &spare),
		      details->knows_parameters || details->lacks_registers
			      ? ""
			      : cyc_phrase(", r0-r3 0x%" PRIx32 " 0x%" PRIx32 " 0x%" PRIx32 " 0x%" PRIx32,
					   r[0], r[1], r[2], r[3])
					.text);
	for (size_t i = 0; i < details->value_count; i++)
		write_value(page, &details->values[i]);
	for (const struct cyc_source *frame = trace.frames; frame < trace.frames + trace.count; frame++)
		cyc_page_text(
			page, CYC_STYLE_PLAIN, "#%td %s%s", frame - trace.frames + 1, frame->function,
			frame->file ? cyc_phrase(" (%s:%" PRIu32 ")", cyc_path_tail(frame->file), frame->line)
					      .text
				    : "");
}

static void write_values(struct cyc_json *json, const struct cyc_call_details *details, bool parameters)
{
	cyc_json_open(json, parameters ? "parameters" : "recorded", '[');
	for (const struct cyc_named_value *value = details->values;
	     value && value < details->values + details->value_count; value++) {
		if (!value->type == parameters)
			continue;
		cyc_json_open_flat(json, NULL, '{');
		cyc_json_string(json, "name", value->name);
		cyc_json_string(json, "type", value->type);
		cyc_json_string(json, "value", value->text);
		cyc_json_close(json, '}');
	}
	cyc_json_close(json, ']');
}

void cyc_slowest_write_json(struct cyc_json *json, const struct cyc_result *result,
			    const struct cyc_slowest *slowest)
{
	const struct cyc_call_details *details = &slowest->details;
	const struct backtrace trace = trace_back(result, slowest);
	struct cyc_label spare;

	cyc_json_open(json, "slowest", '{');
	cyc_json_count(json, "cycles", slowest->cycles);
	cyc_json_string(json, "caller", cyc_slowest_caller(result, slowest, &spare));
	cyc_json_count(json, "return_address", slowest->return_address);
	cyc_json_open_flat(json, "arguments", '[');
	for (size_t i = 0; !details->lacks_registers && i < CYC_COUNT(slowest->arguments); i++)
		cyc_json_count(json, NULL, slowest->arguments[i]);
	cyc_json_close(json, ']');
	if (details->knows_parameters)
		write_values(json, details, true);
	if (details->value_count && !details->values[details->value_count - 1].type)
		write_values(json, details, false);
	cyc_json_open(json, "backtrace", '[');
	for (const struct cyc_source *frame = trace.frames; frame < trace.frames + trace.count; frame++) {
		cyc_json_open_flat(json, NULL, '{');
		cyc_json_string(json, "function", frame->function);
		cyc_json_string(json, "file", frame->file);
		if (frame->line)
			cyc_json_count(json, "line", frame->line);
		cyc_json_close(json, '}');
	}
	cyc_json_close(json, ']');
	cyc_json_close(json, '}');
}

void cyc_recorded_write_json(struct cyc_json *json, const struct cyc_result *result,
			     const struct cyc_call *call)
{
	struct cyc_recorded_value values[CYC_MAX_RECORDED];
	const size_t count = cyc_recorded_get(&result->recorded, call->values, values);

	if (!count)
		return;
	cyc_json_open(json, "values", '{');
	for (const struct cyc_recorded_value *value = values; value < values + count; value++) {
		if (!value->is_known)
			cyc_json_literal(json, value->name, "null");
		else if (isfinite(cyc_value_number(&value->type, value->value)))
			cyc_json_literal(json, value->name,
					 cyc_value_digits(&value->type, value->value).text);
		else
			cyc_json_string(json, value->name, cyc_value_digits(&value->type, value->value).text);
	}
	cyc_json_close(json, '}');
}
