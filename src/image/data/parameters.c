/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/data/parameters.h"

#include "image/code/thumb.h"
#include "image/data/types.h"

#include <dwarf.h>
#include <stdio.h>
#include <string.h>

#define DWARF_D0 256
#define SINGLE_REGISTERS 32
#define CORE_ARGUMENTS 4
#define FLOAT_ARGUMENTS 16
#define MAX_TYPE_DEPTH 8

/* Where the Arm procedure call standard (AAPCS, 6.5) puts the next argument. */
struct convention {
	bool holds; /* false for a clone, and after a struct */
	bool has_float_registers;
	uint32_t next_register, next_offset;
	uint32_t used_floats; /* a bit for each of s0 to s15 */
};

static bool referred_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

static void append(char *text, size_t size, const char *more)
{
	cyc_text_copy(text + strlen(text), size - strlen(text), more);
}

static void name_type_of(Dwarf_Die *die, char *text, size_t size, int depth)
{
	Dwarf_Die type, inner;

	if (depth > MAX_TYPE_DEPTH || !referred_type(die, &type)) {
		append(text, size, "void");
		return;
	}

	const int tag = dwarf_tag(&type);
	const bool is_reference = tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;

	if (dwarf_diename(&type)) {
		append(text, size,
		       tag == DW_TAG_structure_type     ? "struct "
		       : tag == DW_TAG_union_type       ? "union "
		       : tag == DW_TAG_enumeration_type ? "enum "
							: "");
		append(text, size, dwarf_diename(&type));
	} else if (tag == DW_TAG_pointer_type || is_reference) {
		name_type_of(&type, text, size, depth + 1);
		append(text, size, is_reference ? " &" : text[strlen(text) - 1] == '*' ? "*" : " *");
	} else if (tag == DW_TAG_subroutine_type || tag == DW_TAG_enumeration_type ||
		   cyc_type_has_members(&type)) {
		append(text, size, tag == DW_TAG_subroutine_type ? "function" : "(unnamed)");
	} else {
		/* Only the qualifiers of what a pointer leads to matter to a caller. */
		if (depth && tag == DW_TAG_const_type &&
		    !(referred_type(&type, &inner) && dwarf_tag(&inner) == DW_TAG_pointer_type))
			append(text, size, "const ");
		name_type_of(&type, text, size, depth + (depth || tag != DW_TAG_const_type));
		if (tag == DW_TAG_array_type)
			append(text, size, "[]");
	}
}

static void place_in_registers(struct cyc_parameter *parameter, uint32_t first)
{
	parameter->place = CYC_PARAMETER_REGISTERS;
	parameter->registers[0] = first;
	parameter->registers[1] = first + 1;
}

static void place_by_convention(struct convention *convention, struct cyc_parameter *parameter)
{
	const uint32_t words = parameter->size > 4 ? 2 : 1;

	convention->holds &= parameter->is_scalar;
	if (!convention->holds)
		return;
	if (convention->has_float_registers && parameter->type.kind == CYC_VALUE_FLOAT) {
		for (uint32_t i = 0, mask = (1U << words) - 1; i < FLOAT_ARGUMENTS; i += words) {
			if (!(convention->used_floats >> i & mask)) {
				convention->used_floats |= mask << i;
				place_in_registers(parameter, CYC_REGISTER_S0 + i);
				return;
			}
		}
		convention->used_floats = UINT32_MAX;
	} else {
		convention->next_register += convention->next_register % words + words;
		if (convention->next_register <= CORE_ARGUMENTS) {
			place_in_registers(parameter, convention->next_register - words);
			return;
		}
	}
	convention->next_offset += convention->next_offset % (4 * words);
	parameter->place = CYC_PARAMETER_MEMORY;
	parameter->registers[0] = CYC_SP;
	parameter->number = convention->next_offset;
	convention->next_offset += 4 * words;
}

static bool take_register(const Dwarf_Op *operation, uint32_t *number)
{
	if (operation->atom >= DW_OP_reg0 && operation->atom < DW_OP_reg0 + CYC_PC)
		*number = operation->atom - DW_OP_reg0;
	else if (operation->atom == DW_OP_regx && operation->number - CYC_REGISTER_S0 < SINGLE_REGISTERS)
		*number = (uint32_t)operation->number;
	else if (operation->atom == DW_OP_regx && operation->number - DWARF_D0 < SINGLE_REGISTERS / 2)
		*number = CYC_REGISTER_S0 + 2 * (uint32_t)(operation->number - DWARF_D0);
	else
		return false;
	return true;
}

static void place_by_expression(const Dwarf_Op *operations, size_t count, struct cyc_parameter *parameter)
{
	const uint8_t atom = count ? operations[0].atom : 0;
	const bool is_value = count == 2 && operations[1].atom == DW_OP_stack_value;
	uint32_t *registers = parameter->registers;

	parameter->place = CYC_PARAMETER_LOST;
	if (count == 1 && take_register(operations, registers)) {
		place_in_registers(parameter, registers[0]);
	} else if (count == 4 && take_register(operations, registers) && operations[1].atom == DW_OP_piece &&
		   operations[1].number == 4 && take_register(operations + 2, registers + 1)) {
		parameter->place = CYC_PARAMETER_REGISTERS;
	} else if (atom >= DW_OP_breg0 && atom < DW_OP_breg0 + CYC_PC &&
		   (count == 1 || (is_value && parameter->size <= 4))) {
		parameter->place = is_value ? CYC_PARAMETER_SUM : CYC_PARAMETER_MEMORY;
		registers[0] = atom - DW_OP_breg0;
		parameter->number = operations[0].number;
	} else if (is_value && ((atom >= DW_OP_lit0 && atom <= DW_OP_lit31) ||
				(atom >= DW_OP_const1u && atom <= DW_OP_consts))) {
		parameter->place = CYC_PARAMETER_CONSTANT;
		parameter->number = atom >= DW_OP_lit0 ? (uint64_t)(atom - DW_OP_lit0) : operations[0].number;
	}
}

/* Only the first place in the list counts, even if it holds for no instruction: a later one at the same
 * address can have the value after an assignment. Returns the number of operations, or 0. */
static size_t first_location(Dwarf_Die *die, uint32_t link_address, Dwarf_Op **operations)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr base, start, end;
	size_t count;

	if (dwarf_getlocations(dwarf_attr(die, DW_AT_location, &attribute), 0, &base, &start, &end,
			       operations, &count) <= 0)
		return 0;
	return link_address == start || (link_address > start && link_address < end) ? count : 0;
}

/* A place in the function's own frame is filled only after its start, so the convention stands then. */
static void place_by_dwarf(Dwarf_Die *die, uint32_t link_address, bool is_function,
			   struct cyc_parameter *parameter)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations = NULL;
	Dwarf_Word constant;
	size_t count = 0;

	if (!dwarf_formudata(dwarf_attr(die, DW_AT_const_value, &attribute), &constant)) {
		parameter->place = CYC_PARAMETER_CONSTANT;
		parameter->number = constant;
		return;
	}
	count = first_location(die, link_address, &operations);
	if (!is_function || !count ||
	    (operations[0].atom != DW_OP_fbreg &&
	     (operations[0].atom < DW_OP_breg0 || operations[0].atom > DW_OP_breg31)))
		place_by_expression(operations, count, parameter);
}

static struct convention convention_of(struct cyc_image *image, Dwarf_Die *die, const struct cyc_site *site)
{
	const struct cyc_function *function = cyc_image_function_at(image, site->from);
	Dwarf_Die child, result;
	GElf_Ehdr header;
	struct convention convention = {
		.holds = !site->is_inlined && !strchr(function->symbol, '.') &&
			 !dwarf_hasattr_integrate(die, DW_AT_calling_convention) &&
			 !(cyc_type_of(image, die, &result) && cyc_type_has_members(&result)),
		.has_float_registers = gelf_getehdr(cyc_debug_file_of(image, die)->elf, &header) &&
				       header.e_flags & EF_ARM_ABI_FLOAT_HARD,
	};

	for (int end = dwarf_child(die, &child); !end; end = dwarf_siblingof(&child, &child))
		convention.has_float_registers &= dwarf_tag(&child) != DW_TAG_unspecified_parameters;
	return convention;
}

static void describe(struct cyc_image *image, Dwarf_Die *die, struct cyc_parameter *parameter)
{
	Dwarf_Die type;

	*parameter = (struct cyc_parameter){ .name = dwarf_diename(die),
					     .dwarf = dwarf_cu_getdwarf(die->cu),
					     .die = die->addr };
	name_type_of(die, parameter->type_name, sizeof(parameter->type_name), 0);
	if (!cyc_type_of(image, die, &type))
		return;
	parameter->size = cyc_type_size(&type);
	parameter->is_scalar = cyc_type_scalar(image, &type, &parameter->type) ||
			       dwarf_tag(&type) == DW_TAG_reference_type ||
			       dwarf_tag(&type) == DW_TAG_rvalue_reference_type;
	parameter->is_scalar &= parameter->size > 0 && parameter->size <= 8;
}

bool cyc_parameters_find(struct cyc_image *image, const struct cyc_site *site,
			 struct cyc_parameters *parameters)
{
	const struct cyc_debug *debug = image ? cyc_debug_scopes(image) : NULL;
	const struct cyc_scope *scope = !debug             ? NULL
					: site->is_inlined ? &debug->scopes.items[site->scope]
					: site->kind == CYC_SITE_FUNCTION
						? cyc_debug_function_scope(image, site->from)
						: NULL;

	parameters->count = 0;
	if (!scope)
		return false;

	Dwarf_Die die = scope->die, child;
	struct convention convention = convention_of(image, &die, site);

	for (int end = dwarf_child(&die, &child); !end && parameters->count < CYC_MAX_PARAMETERS;
	     end = dwarf_siblingof(&child, &child)) {
		struct cyc_parameter *parameter = &parameters->items[parameters->count];

		if (dwarf_tag(&child) != DW_TAG_formal_parameter)
			continue;
		describe(image, &child, parameter);
		place_by_convention(&convention, parameter);
		place_by_dwarf(&child, cyc_image_to_link_time(image, site->from), !site->is_inlined,
			       parameter);
		if (parameter->size > 8)
			parameter->place = CYC_PARAMETER_LOST;
		parameters->count += parameter->name != NULL;
	}
	/* Assembly, and C that was built with -g1, have no record of their parameters. */
	return parameters->count || dwarf_hasattr_integrate(&die, DW_AT_prototyped) ||
	       dwarf_hasattr_integrate(&die, DW_AT_linkage_name);
}
