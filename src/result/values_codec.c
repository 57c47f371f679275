/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The records of watched variables. */
#include "result/decoder.h"
#include "result/encoder.h"

#include <byteswap.h>

/* Small integers of either sign take few bytes, and so do floats, whose low bytes are 0 in a double. */
static void put_value(struct cyc_encoder *out, const struct cyc_value_type *type, union cyc_value value)
{
	if (type->kind == CYC_VALUE_SIGNED)
		put(out, value.bits << 1 ^ (value.integer < 0 ? UINT64_MAX : 0));
	else
		put(out, type->kind == CYC_VALUE_FLOAT ? bswap_64(value.bits) : value.bits);
}

static union cyc_value get_value(struct cyc_decoder *in, const struct cyc_value_type *type)
{
	const uint64_t stored = get(in);

	if (type->kind == CYC_VALUE_SIGNED)
		return (union cyc_value){ .bits = stored >> 1 ^ (stored & 1 ? UINT64_MAX : 0) };
	return (union cyc_value){ .bits = type->kind == CYC_VALUE_FLOAT ? bswap_64(stored) : stored };
}

static const struct cyc_value_type real_type = { .kind = CYC_VALUE_FLOAT, .bits = 64 };

static void put_declaration(struct cyc_encoder *out, const struct cyc_watched *variable)
{
	put_text(out, variable->name);
	put(out, variable->type.kind);
	put(out, variable->type.bits);
	put(out, variable->may_tear);
	put(out, variable->type.enumerator_count);
	for (size_t i = 0; i < variable->type.enumerator_count; i++) {
		put(out, variable->type.enumerators[i].bits);
		put_text(out, variable->type.enumerators[i].name);
	}
}

/* Variables are matched by name, since runs number them differently. Returns its id. */
static uint32_t get_declaration(struct cyc_decoder *in)
{
	struct cyc_values *values = &in->result->values;
	struct cyc_variable_event event = { .name = get_text(in) };

	event.type.kind = (enum cyc_value_kind)get_up_to(in, CYC_VALUE_KIND_COUNT - 1);
	event.type.bits = (uint32_t)get_up_to(in, 64);
	event.may_tear = get(in);
	event.type.enumerator_count = get_count(in);

	struct cyc_enumerator *enumerators = calloc(event.type.enumerator_count + 1, sizeof(*enumerators));

	for (size_t i = 0; enumerators && i < event.type.enumerator_count; i++) {
		enumerators[i].bits = get(in);
		enumerators[i].name = get_text(in);
	}
	event.type.enumerators = enumerators;
	while (event.id < values->variables.count &&
	       (strcmp(values->variables.items[event.id].name, event.name) != 0 ||
		values->variables.items[event.id].type.kind != event.type.kind))
		event.id++;
	in->damaged |= !event.type.bits;
	in->starved |= !enumerators || (is_fine(in) && !cyc_values_declare(values, &event));
	free(enumerators);
	return event.id;
}

static void put_variable(struct cyc_encoder *out, const struct cyc_values *values,
			 const struct cyc_watched *variable)
{
	const struct cyc_value_type *type = &variable->type;
	const struct cyc_value_sums *sums = &variable->sums;

	put(out, CYC_RECORD_VARIABLE);
	put_declaration(out, variable);
	put(out, values->has_cycles);
	put(out, values->cycles_error);
	put(out, sums->count);
	put(out, sums->missed);
	put(out, sums->finite);
	put_value(out, type, sums->min);
	put_value(out, type, sums->max);
	put_value(out, type, sums->last);
	put_value(out, &real_type, (union cyc_value){ .real = sums->sum });
	put(out, variable->trend_step_ns);
	put(out, variable->trend.count);
	for (size_t i = 0; i < variable->trend.count; i++) {
		put(out, variable->trend.items[i].at_ns / variable->trend_step_ns);
		put_value(out, type, variable->trend.items[i].min);
		put_value(out, type, variable->trend.items[i].max);
		put(out, variable->trend.items[i].count);
		put_value(out, &real_type, (union cyc_value){ .real = variable->trend.items[i].sum });
	}
}

void cyc_decode_variable(struct cyc_decoder *in)
{
	struct cyc_values *values = &in->result->values;
	const uint32_t id = get_declaration(in);
	struct cyc_value_sums sums;

	if (!is_fine(in))
		return;

	struct cyc_watched *variable = &values->variables.items[id];
	const struct cyc_value_type *type = &variable->type;

	values->has_cycles |= get(in) != 0;

	const uint64_t cycles_error = get(in);

	values->cycles_error = CYC_MAX(values->cycles_error, cycles_error);
	sums.count = get(in);
	sums.missed = get(in);
	sums.finite = get_up_to(in, sums.count);
	sums.min = get_value(in, type);
	sums.max = get_value(in, type);
	sums.last = get_value(in, type);
	sums.sum = get_value(in, &real_type).real;
	cyc_watched_add_sums(variable, &sums);

	const uint64_t step_ns = get(in);

	for (size_t left = get_count(in); left && is_fine(in); left--) {
		struct cyc_trend_point point = { .at_ns = shifted(in, get(in) * step_ns) };

		point.min = get_value(in, type);
		point.max = get_value(in, type);
		point.count = get(in);
		point.sum = get_value(in, &real_type).real;
		in->starved = !cyc_watched_add_trend(variable, &point, step_ns);
	}
}

static void put_samples(struct cyc_encoder *out, const struct cyc_values *values)
{
	const size_t width = CYC_MIN(values->variables.count, CYC_MAX_VARIABLES);
	struct cyc_sample_stamp before = { 0 };

	put(out, CYC_RECORD_SAMPLES);
	put(out, width);
	for (size_t id = 0; id < width; id++)
		put_declaration(out, &values->variables.items[id]);
	put(out, values->stamps.count);
	for (size_t i = 0; i < values->stamps.count; i++) {
		const struct cyc_sample_stamp *stamp = &values->stamps.items[i];

		put(out, stamp->at_ns - before.at_ns);
		put(out, stamp->cycles - before.cycles);
		put(out, stamp->known);
		for (size_t id = 0; id < width; id++)
			if (stamp->known >> id & 1)
				put_value(out, &values->variables.items[id].type,
					  values->variables.items[id].samples[i]);
		before = *stamp;
	}
}

void cyc_decode_samples(struct cyc_decoder *in)
{
	struct cyc_values *values = &in->result->values;
	const size_t width = get_up_to(in, CYC_MAX_VARIABLES);
	uint32_t ids[CYC_MAX_VARIABLES] = { 0 };
	uint64_t at_ns = 0, cycles = 0;

	for (size_t i = 0; i < width; i++)
		ids[i] = get_declaration(in);
	for (size_t left = get_count(in); left && is_fine(in); left--) {
		union cyc_value row[CYC_MAX_VARIABLES] = { 0 };

		at_ns += get(in);
		cycles += get(in);

		struct cyc_sample_stamp stamp = { .at_ns = shifted(in, at_ns), .cycles = cycles };
		const uint32_t known = get32(in);

		for (size_t i = 0; i < width; i++) {
			if (!(known >> i & 1))
				continue;

			const union cyc_value value = get_value(in, &values->variables.items[ids[i]].type);

			if (ids[i] < CYC_MAX_VARIABLES) {
				row[ids[i]] = value;
				stamp.known |= 1U << ids[i];
			}
		}
		in->starved = !cyc_values_keep(values, &stamp, row, CYC_SAMPLES_STORED_BYTES);
	}
}

void cyc_encode_values(struct cyc_encoder *out, const struct cyc_values *values, enum cyc_encoding encoding)
{
	for (size_t i = 0; encoding == CYC_ENCODE_SUMS && i < values->variables.count; i++)
		put_variable(out, values, &values->variables.items[i]);
	if (encoding == CYC_ENCODE_CALLS && values->stamps.count)
		put_samples(out, values);
}
