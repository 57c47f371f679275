/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "report/variables.h"

#include "base/clock.h"
#include "report/phrases.h"

#include <math.h>

/* A mean of addresses, of states or of unknown bits says nothing. */
static bool has_mean(const struct cyc_watched *variable)
{
	return variable->sums.finite && !variable->type.enumerator_count &&
	       variable->type.kind != CYC_VALUE_POINTER && variable->type.kind != CYC_VALUE_UNTYPED;
}

static void put_value(struct cyc_page *page, enum cyc_style style, const struct cyc_watched *variable,
		      union cyc_value value, bool is_known)
{
	struct cyc_label spare;

	cyc_page_cell(page, style, "%s", is_known ? cyc_value_text(&variable->type, value, &spare) : "-");
}

/* So many digits, but all that stand before the point, where %g would write an exponent. */
static int digits_of(double number, int least)
{
	return (int)fmax(least, fmin(log10(fabs(number) + 0.5) + 1, 15));
}

void cyc_variables_table(struct cyc_page *page, const struct cyc_values *values)
{
	cyc_page_table(page, "lrrrlrr", "variable|last|min|mean||max|missed");
	for (size_t i = 0; i < values->variables.count; i++) {
		const struct cyc_watched *variable = &values->variables.items[i];
		const struct cyc_value_sums *sums = &variable->sums;
		const double mean = has_mean(variable) ? cyc_watched_mean(variable) : 0;

		cyc_page_cell(page, CYC_STYLE_PLAIN, "%s", variable->name);
		put_value(page, CYC_STYLE_STRONG, variable, sums->last, sums->count);
		put_value(page, CYC_STYLE_PLAIN, variable, sums->min, sums->finite);
		if (has_mean(variable))
			cyc_page_cell(page, CYC_STYLE_PLAIN, "%.*g", digits_of(mean, 6), mean);
		else
			cyc_page_cell(page, CYC_STYLE_PLAIN, "%s", "");
		if (has_mean(variable) && sums->min.bits != sums->max.bits)
			cyc_page_cell(page, CYC_STYLE_FAINT, "%s%.*g", cyc_page_plus_minus(page),
				      digits_of(cyc_watched_mean_error(variable), 2),
				      cyc_watched_mean_error(variable));
		else
			cyc_page_cell(page, CYC_STYLE_PLAIN, "%s", "");
		put_value(page, CYC_STYLE_PLAIN, variable, sums->max, sums->finite);
		cyc_page_cell(page, CYC_STYLE_WARNING, "%s",
			      sums->missed ? cyc_format_count(sums->missed).text : "");
	}
	cyc_page_table_end(page);
}

void cyc_variables_text(struct cyc_page *page, const struct cyc_values *values)
{
	if (!values->variables.count)
		return;
	cyc_page_heading(page, "Variables", "%s, which can miss a brief value; errors at 95%% confidence",
			 cyc_phrase_count(cyc_values_count(values), "sample").text);
	cyc_variables_table(page, values);
	for (size_t i = 0; i < values->variables.count; i++) {
		const struct cyc_watched *variable = &values->variables.items[i];

		if (variable->sums.finite < variable->sums.count)
			cyc_page_text(page, CYC_STYLE_WARNING,
				      "%s was NaN or infinite in %s, which min, mean and max leave out.",
				      variable->name,
				      cyc_phrase_count(variable->sums.count - variable->sums.finite, "sample")
					      .text);
	}
}

void cyc_json_value(struct cyc_json *json, const char *key, const struct cyc_value_type *type,
		    union cyc_value value)
{
	cyc_json_literal(json, key,
			 isfinite(cyc_value_number(type, value)) ? cyc_value_digits(type, value).text
								 : "null");
}

static const char *type_name(const struct cyc_value_type *type)
{
	static const char *const names[CYC_VALUE_KIND_COUNT] = { "unsigned", "signed",  "float",
								 "bool",     "pointer", "untyped" };

	return type->enumerator_count ? "enum" : names[type->kind];
}

static void write_mean(struct cyc_json *json, const struct cyc_watched *variable)
{
	static const char *const keys[] = { "mean_low", "mean", "mean_high" };
	const struct cyc_value_sums *sums = &variable->sums;
	/* Its last digits depend on the order of the sums, which a recording changes. */
	const double error = (float)cyc_watched_mean_error(variable);

	for (int i = 0; i < 3; i++) {
		const double mean = cyc_watched_mean(variable) + (i - 1) * error;

		if (mean <= cyc_value_number(&variable->type, sums->min))
			cyc_json_value(json, keys[i], &variable->type, sums->min);
		else if (mean >= cyc_value_number(&variable->type, sums->max))
			cyc_json_value(json, keys[i], &variable->type, sums->max);
		else
			cyc_json_number(json, keys[i], mean);
	}
}

static void write_variable(struct cyc_json *json, const struct cyc_watched *variable)
{
	const struct cyc_value_type *type = &variable->type;
	const struct cyc_value_sums *sums = &variable->sums;
	struct cyc_label spare;

	cyc_json_open_flat(json, NULL, '{');
	cyc_json_string(json, "name", variable->name);
	cyc_json_string(json, "type", type_name(type));
	cyc_json_count(json, "bits", type->bits);
	cyc_json_bool(json, "may_tear", variable->may_tear);
	cyc_json_count(json, "count", sums->count);
	cyc_json_count(json, "missed", sums->missed);
	if (sums->finite < sums->count)
		cyc_json_count(json, "not_finite", sums->count - sums->finite);
	if (sums->finite) {
		cyc_json_value(json, "min", type, sums->min);
		cyc_json_value(json, "max", type, sums->max);
		write_mean(json, variable);
	}
	if (sums->count) {
		cyc_json_value(json, "last", type, sums->last);
		cyc_json_string(json, "last_text", cyc_value_text(type, sums->last, &spare));
	}
	cyc_json_close(json, '}');
}

void cyc_variables_json(struct cyc_json *json, const struct cyc_values *values)
{
	if (!values->variables.count)
		return;
	if (values->has_cycles)
		cyc_json_count(json, "stamp_error_cycles", values->cycles_error);
	cyc_json_open(json, "variables", '[');
	for (size_t i = 0; i < values->variables.count; i++)
		write_variable(json, &values->variables.items[i]);
	cyc_json_close(json, ']');
}

/* A point is its start in seconds, its least and its greatest value, and the two as text. */
static void write_plot(struct cyc_json *json, const struct cyc_watched *variable)
{
	const struct cyc_value_type *type = &variable->type;
	struct cyc_label spare;

	cyc_json_open(json, NULL, '{');
	cyc_json_number(json, "step", cyc_seconds(variable->trend_step_ns));
	cyc_json_bool(json, "has_mean", has_mean(variable));
	cyc_json_string(json, "min", cyc_value_text(type, variable->sums.min, &spare));
	cyc_json_string(json, "max", cyc_value_text(type, variable->sums.max, &spare));
	cyc_json_open(json, "points", '[');
	for (size_t i = 0; i < variable->trend.count; i++) {
		const struct cyc_trend_point *point = &variable->trend.items[i];

		cyc_json_open(json, NULL, '[');
		cyc_json_number(json, NULL, cyc_seconds(point->at_ns));
		cyc_json_value(json, NULL, type, point->min);
		cyc_json_value(json, NULL, type, point->max);
		cyc_json_string(json, NULL, cyc_value_text(type, point->min, &spare));
		cyc_json_string(json, NULL, cyc_value_text(type, point->max, &spare));
		cyc_json_close(json, ']');
	}
	cyc_json_close(json, ']');
	cyc_json_close(json, '}');
}

void cyc_variables_plots(struct cyc_json *json, const struct cyc_values *values)
{
	if (!values->variables.count)
		return;
	cyc_json_open(json, "variables", '[');
	for (size_t i = 0; i < values->variables.count; i++)
		write_plot(json, &values->variables.items[i]);
	cyc_json_close(json, ']');
}
