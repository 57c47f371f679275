/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorded values of a call, and the details of the slowest, as bytes. */
#include "result/decoder.h"
#include "result/encoder.h"

enum details_flag {
	KNOWS_PARAMETERS = 1,
	LACKS_REGISTERS = 2,
};

void cyc_encode_recorded(struct cyc_encoder *out, uint32_t number)
{
	struct cyc_recorded_value values[CYC_MAX_RECORDED];
	const size_t count = cyc_recorded_get(out->recorded, number, values);

	put(out, count);
	for (size_t i = 0; i < count; i++) {
		put_text(out, values[i].name);
		put(out, values[i].type.kind);
		put(out, values[i].is_known ? values[i].type.bits : 0);
		put(out, values[i].value.bits);
	}
}

uint32_t cyc_decode_recorded(struct cyc_decoder *in)
{
	struct cyc_recorded_value values[CYC_MAX_RECORDED] = { 0 };
	const size_t count = (size_t)get_up_to(in, CYC_MAX_RECORDED);
	uint32_t number = 0;

	for (size_t i = 0; i < count; i++) {
		values[i].name = get_text(in);
		values[i].type.kind = (enum cyc_value_kind)get_up_to(in, CYC_VALUE_KIND_COUNT - 1);
		values[i].type.bits = (uint32_t)get_up_to(in, 64);
		values[i].is_known = values[i].type.bits;
		values[i].value.bits = get(in);
	}
	if (is_fine(in) && in->result->kept < CYC_RESULT_KEPT_MAX)
		in->starved = !cyc_recorded_add(&in->result->recorded, values, count, &number);
	return number;
}

void cyc_encode_details(struct cyc_encoder *out, const struct cyc_slowest *slowest)
{
	const struct cyc_call_details *details = &slowest->details;

	if (!details->knows_parameters && !details->lacks_registers && !details->value_count &&
	    !details->depth)
		return;
	put(out, CYC_RECORD_DETAILS);
	put(out, (details->knows_parameters ? KNOWS_PARAMETERS : 0) |
			 (details->lacks_registers ? LACKS_REGISTERS : 0));
	put(out, details->value_count);
	for (size_t i = 0; i < details->value_count; i++) {
		put_text(out, details->values[i].name);
		put_text(out, details->values[i].type);
		put_text(out, details->values[i].text);
	}
	put(out, details->depth);
	for (size_t i = 0; i < details->depth; i++)
		put(out, details->pcs[i]);
}

void cyc_decode_details(struct cyc_decoder *in)
{
	struct cyc_named_value values[CYC_MAX_NAMED_VALUES];
	const uint64_t flags = get(in);
	struct cyc_call_details details = { .knows_parameters = flags & KNOWS_PARAMETERS,
					    .lacks_registers = flags & LACKS_REGISTERS,
					    .values = values };

	details.value_count = (size_t)get_up_to(in, CYC_MAX_NAMED_VALUES);
	for (size_t i = 0; i < details.value_count; i++) {
		values[i].name = get_text(in);
		values[i].type = get_optional_text(in);
		values[i].text = get_optional_text(in);
	}
	details.depth = (size_t)get_up_to(in, CYC_MAX_BACKTRACE);
	for (size_t i = 0; i < details.depth; i++)
		details.pcs[i] = get32(in);
	if (is_fine(in) && in->took_slowest && in->timing)
		in->starved = !cyc_call_details_copy(&in->timing->slowest.details, &details);
}
