/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/calls/halt/values.h"

#include "firmware/machine.h"
#include "firmware/variables.h"
#include "target/control.h"

#include <string.h>

static size_t register_count(const struct cyc_parameter *parameter)
{
	if (parameter->place == CYC_PARAMETER_REGISTERS)
		return parameter->size > 4 ? 2 : 1;
	return parameter->place == CYC_PARAMETER_MEMORY || parameter->place == CYC_PARAMETER_SUM;
}

/* words are its registers. */
static uint64_t combine(const struct cyc_parameter *parameter, const uint32_t *words)
{
	if (parameter->place == CYC_PARAMETER_REGISTERS)
		return words[0] | (uint64_t)words[1] << 32;
	return parameter->place == CYC_PARAMETER_CONSTANT ? parameter->number
							  : words[0] + (uint32_t)parameter->number;
}

static int read_parameter(struct cyc_target *target, const struct cyc_parameter *parameter, uint64_t *bits,
			  bool *is_known, struct cyc_error *err)
{
	uint32_t words[2] = { 0 };
	int status = 0;

	for (size_t i = 0; i < register_count(parameter) && !status; i++)
		status = cyc_control_read_registers(target, (enum cyc_core_register)parameter->registers[i],
						    &words[i], 1, err);
	*bits = combine(parameter, words);
	*is_known = parameter->place != CYC_PARAMETER_LOST && parameter->place != CYC_PARAMETER_MEMORY;
	if (status || parameter->place != CYC_PARAMETER_MEMORY || !parameter->size ||
	    !cyc_machine_is_memory((uint32_t)*bits))
		return status;

	const struct cyc_variable slot = { .address = (uint32_t)*bits,
					   .size = parameter->size,
					   .type = { .bits = 8 * parameter->size } };
	union cyc_value value = { 0 };

	status = cyc_variable_read(target, &slot, &value, is_known, err);
	*bits = value.bits;
	return status == CYC_FAULT ? 0 : status;
}

/* The variable's address counts from the first byte of a parameter that has these bits. */
static int read_through(struct cyc_target *target, struct cyc_variable variable, uint64_t bits,
			struct cyc_recorded_value *recorded, struct cyc_error *err)
{
	struct cyc_variable_path path;

	if (variable.address >= sizeof(bits))
		return 0;
	bits >>= 8 * variable.address;
	if (!variable.pointer_count) {
		recorded->value = cyc_value_from_bits(&variable.type, bits >> variable.first_bit);
		recorded->is_known = true;
		return 0;
	}
	if (!cyc_variable_step(&variable, 0, (uint32_t)bits, &path))
		return 0;
	variable.address = path.addresses[1];
	memmove(variable.offsets, variable.offsets + 1, --variable.pointer_count * sizeof(*variable.offsets));
	return cyc_variable_read(target, &variable, &recorded->value, &recorded->is_known, err);
}

int cyc_call_values_read(struct cyc_job *job, const struct cyc_recorded_globals *globals,
			 struct cyc_open_call *call, struct cyc_error *err)
{
	const struct cyc_measure_request *request = &job->request.measure;
	struct cyc_entry_values *values = &call->values;
	struct cyc_parameters parameters;
	int status = 0;

	for (size_t i = 0; i < request->record_count; i++)
		values->recorded[i].name = request->record[i];
	values->recorded_count = request->record_count;
	/* A watchpoint has stopped it, and it may have changed anything since its start. */
	if (call->late)
		return 0;
	cyc_parameters_find(job->image, &call->site->site, &parameters);
	for (size_t i = 0; i < parameters.count && !status; i++)
		status = read_parameter(job->target, &parameters.items[i], &values->parameters[i],
					&values->has_parameter[i], err);
	for (size_t i = 0; i < request->record_count && !status; i++) {
		const struct cyc_parameter *root = cyc_variable_root(&parameters, request->record[i]);
		struct cyc_recorded_value *recorded = &values->recorded[i];
		struct cyc_variable variable = globals->variables[i];
		struct cyc_error ignored;

		if (!root && globals->exists[i])
			status = cyc_variable_read(job->target, &variable, &recorded->value,
						   &recorded->is_known, err);
		else if (root && values->has_parameter[root - parameters.items] &&
			 !cyc_variable_resolve_from(job->image, root, request->record[i], &variable,
						    &ignored))
			status = read_through(job->target, variable,
					      values->parameters[root - parameters.items], recorded, err);
		recorded->type = variable.type;
		status = status == CYC_FAULT ? 0 : status;
	}
	return status;
}

static int prepare_one(struct cyc_job *job, struct cyc_halt_sites *sites, size_t index,
		       struct cyc_recorded_globals *globals, struct cyc_error *err)
{
	const char *expression = job->request.measure.record[index];
	struct cyc_variable *global = &globals->variables[index], variable;
	const bool is_restricted = job->request.measure.restricted >> index & 1;
	bool has_value = false;

	globals->exists[index] = !cyc_variable_resolve(job->image, expression, global, err) &&
				 !cyc_variable_check(global, expression, err);
	for (struct cyc_halt_site *site = sites->items; site < sites->items + sites->count; site++) {
		for (size_t copy = 0; copy <= site->more_count; copy++) {
			struct cyc_parameters parameters;

			cyc_parameters_find(job->image, &cyc_halt_site_copy(site, copy)->site, &parameters);

			const struct cyc_parameter *root = cyc_variable_root(&parameters, expression);

			if (is_restricted && (!root || strcmp(root->name, expression) != 0))
				return cyc_fail(
					err, CYC_UNSUPPORTED,
					"a daemon records only parameters, and the variables that its "
					"configuration names; "
					"add 'watch = %.300s' there, or run the command under 'cyccnt lend'",
					expression);
			if (!root)
				has_value |= globals->exists[index];
			else if (root->place != CYC_PARAMETER_LOST)
				has_value |= !cyc_variable_resolve_from(job->image, root, expression,
									&variable, err);
			else
				cyc_error_set(err, CYC_INVALID,
					      "'%s' cannot be read at the start of %s: it was optimised "
					      "away, or is a "
					      "struct that is passed by value",
					      expression, site->code.site.name);
		}
	}
	return has_value ? 0 : CYC_INVALID;
}

int cyc_call_values_prepare(struct cyc_job *job, struct cyc_halt_sites *sites,
			    struct cyc_recorded_globals *globals, struct cyc_error *err)
{
	int status = 0;

	for (size_t i = 0; i < job->request.measure.record_count && !status; i++)
		status = prepare_one(job, sites, i, globals, err);
	return status;
}

static bool take_from_arguments(const struct cyc_open_call *call, const struct cyc_parameter *parameter,
				uint64_t *bits)
{
	uint32_t words[2] = { 0 };

	for (size_t i = 0; i < register_count(parameter); i++) {
		if (!call->has_arguments || parameter->registers[i] >= CYC_STOP_ARGUMENTS)
			return false;
		words[i] = call->arguments[parameter->registers[i]];
	}
	*bits = combine(parameter, words);
	return parameter->place != CYC_PARAMETER_LOST && parameter->place != CYC_PARAMETER_MEMORY;
}

void cyc_call_values_name(struct cyc_job *job, const struct cyc_open_call *call, struct cyc_call_texts *texts,
			  struct cyc_call_details *details)
{
	const struct cyc_entry_values *values = &call->values;
	const struct cyc_parameters *parameters = &texts->parameters;
	size_t count = 0;

	details->knows_parameters = cyc_parameters_find(job->image, &call->site->site, &texts->parameters) ||
				    call->site->site.is_inlined;
	for (; count < parameters->count; count++) {
		const struct cyc_parameter *parameter = &parameters->items[count];
		uint64_t bits = values->parameters[count];

		texts->named[count] =
			(struct cyc_named_value){ .name = parameter->name, .type = parameter->type_name };
		if (parameter->is_scalar &&
		    (values->has_parameter[count] || take_from_arguments(call, parameter, &bits)))
			texts->named[count].text =
				cyc_value_text(&parameter->type, cyc_value_from_bits(&parameter->type, bits),
					       &texts->spare[count]);
	}
	for (const struct cyc_recorded_value *recorded = values->recorded;
	     recorded < values->recorded + values->recorded_count; recorded++) {
		const struct cyc_parameter *root = cyc_variable_root(parameters, recorded->name);

		if (root && !strcmp(root->name, recorded->name))
			continue;
		texts->named[count] = (struct cyc_named_value){
			.name = recorded->name,
			.text = recorded->is_known ? cyc_value_text(&recorded->type, recorded->value,
								    &texts->spare[count])
						   : NULL,
		};
		count++;
	}
	details->values = texts->named;
	details->value_count = count;
}
