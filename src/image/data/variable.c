/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads an expression from left to right, and follows it through the types. */
#include "image/data/variable.h"

#include "image/data/globals.h"
#include "image/data/types.h"

#include <ctype.h>
#include <dwarf.h>
#include <stdio.h>
#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$"
#define MAX_WRAPPERS 8

struct parser {
	struct cyc_image *image;
	const struct cyc_parameter *root; /* or NULL */
	const char *start, *at;
	int done; /* how much of the text, from start, names the object in hand */
	struct cyc_global global;
	struct cyc_variable *variable;
	struct cyc_member object; /* its offset counts from the variable, or from the last pointer's target */
	uint32_t dimension;       /* of an array: how many indices have been taken */
	struct cyc_error *err;
};

/* The message begins with the part of the expression that was understood. */
#define fail_at(parser, format, ...)                                                                         \
	cyc_fail((parser)->err, CYC_INVALID, "'%.*s' " format, (parser)->done, (parser)->start, __VA_ARGS__)

static bool take(struct parser *parser, const char *token)
{
	parser->at += strspn(parser->at, " \t");
	if (strncmp(parser->at, token, strlen(token)) != 0)
		return false;
	parser->at += strlen(token);
	return true;
}

static bool take_word(struct parser *parser, const char *characters, char word[CYC_EXPRESSION_MAX + 1])
{
	take(parser, "");

	const size_t length = strspn(parser->at, characters);

	cyc_text_copy(word, length + 1, parser->at);
	parser->at += length;
	return length;
}

static bool take_number(struct parser *parser, uint64_t *number)
{
	char word[CYC_EXPRESSION_MAX + 1];

	return take_word(parser, NAME_CHARACTERS, word) &&
	       !cyc_parse_integer(word, 0, UINT32_MAX, number, parser->err);
}

static int fail_syntax(const struct parser *parser, const char *expression)
{
	return cyc_fail(parser->err, CYC_INVALID,
			"'%s' is not a valid expression; give a variable with members and constant indices, "
			"such as motor.torque, queue->count or adc[2]",
			expression);
}

/* Records where the object in hand lies. */
static int settle(struct parser *parser, uint32_t size)
{
	struct cyc_variable *variable = parser->variable;
	const uint32_t offset = (uint32_t)(parser->object.bit_offset / 8);

	if (variable->pointer_count)
		variable->offsets[variable->pointer_count - 1] = offset;
	else if (!cyc_global_address(parser->image, &parser->global, offset, size, &variable->address))
		return fail_at(parser, "%s",
			       "was optimised away, so it is not in memory; to keep it, declare it volatile");
	return 0;
}

static int follow_pointer(struct parser *parser)
{
	Dwarf_Die pointee;

	if (!cyc_type_of(parser->image, &parser->object.type, &pointee))
		return fail_at(parser, "%s", "points to void, so the type of its target is not known");
	if (parser->variable->pointer_count == CYC_VARIABLE_MAX_POINTERS)
		return fail_at(parser, "exceeds the limit of %d pointers in one expression",
			       CYC_VARIABLE_MAX_POINTERS);
	if (settle(parser, 4))
		return CYC_INVALID;
	parser->variable->pointer_count++;
	parser->object = (struct cyc_member){ .type = pointee };
	return 0;
}

static bool is_reference(Dwarf_Die *type)
{
	return dwarf_tag(type) == DW_TAG_reference_type || dwarf_tag(type) == DW_TAG_rvalue_reference_type;
}

static bool is_pointer(Dwarf_Die *type)
{
	return dwarf_tag(type) == DW_TAG_pointer_type;
}

static void enter(struct parser *parser, const struct cyc_member *member)
{
	parser->object = (struct cyc_member){ member->type, parser->object.bit_offset + member->bit_offset,
					      member->bit_size };
}

static int select_index(struct parser *parser, uint64_t index)
{
	struct cyc_member *object = &parser->object;
	struct cyc_dimension dimension;

	if (is_pointer(&object->type)) {
		if (follow_pointer(parser))
			return CYC_INVALID;
		object->bit_offset = 8 * index * cyc_type_size(&object->type);
		return index && !object->bit_offset
			       ? fail_at(parser, "%s", "points to a type of unknown size")
			       : 0;
	}
	if (dwarf_tag(&object->type) != DW_TAG_array_type ||
	    !cyc_type_dimension(parser->image, &object->type, parser->dimension, &dimension))
		return fail_at(parser, "%s", "is not an array or a pointer");
	if (dimension.length && index >= dimension.length)
		return fail_at(parser, "has the indices 0 to %u, and not %u", (uint32_t)dimension.length - 1,
			       (uint32_t)index);
	object->bit_offset += 8 * index * dimension.stride;
	parser->dimension = dimension.is_last ? 0 : parser->dimension + 1;
	if (dimension.is_last)
		object->type = dimension.element;
	return 0;
}

/* As in gdb, . and -> both work on a struct and on a pointer to one. */
static int select_member(struct parser *parser, const char *name)
{
	struct cyc_member member;

	if (is_pointer(&parser->object.type) && follow_pointer(parser))
		return CYC_INVALID;
	if (!cyc_type_has_members(&parser->object.type))
		return fail_at(parser, "is %s, so it has no member '%s'",
			       dwarf_tag(&parser->object.type) == DW_TAG_array_type ? "an array"
										    : "not a struct",
			       name);
	if (!cyc_type_find_member(parser->image, &parser->object.type, name, &member)) {
		(void)fail_at(parser, "has no member '%s'", name);
		cyc_type_list_members(parser->image, &parser->object.type, parser->err);
		return CYC_INVALID;
	}
	enter(parser, &member);
	return 0;
}

static int take_selectors(struct parser *parser, const char *expression)
{
	for (int status = 0;;) {
		char name[CYC_EXPRESSION_MAX + 1];
		uint64_t index;

		if (status || (is_reference(&parser->object.type) && follow_pointer(parser)))
			return CYC_INVALID;
		parser->done = (int)(parser->at - parser->start);
		if (take(parser, "["))
			status = take_number(parser, &index) && take(parser, "]")
					 ? select_index(parser, index)
					 : fail_syntax(parser, expression);
		else if (take(parser, ".") || take(parser, "->"))
			status = take_word(parser, NAME_CHARACTERS, name) ? select_member(parser, name)
									  : fail_syntax(parser, expression);
		else
			return *parser->at ? fail_syntax(parser, expression) : 0;
	}
}

static int fail_not_scalar(struct parser *parser)
{
	Dwarf_Die *type = &parser->object.type;

	if (dwarf_tag(type) == DW_TAG_array_type)
		return fail_at(parser, "is an array; name one element, such as %.*s[0]", parser->done,
			       parser->start);
	if (!cyc_type_has_members(type))
		return fail_at(parser, "%s", "is not an integer, a float, an enum or a pointer");
	(void)fail_at(parser, "%s", "is a struct, so name one member of it");
	cyc_type_list_members(parser->image, type, parser->err);
	return CYC_INVALID;
}

static int finish(struct parser *parser, bool needs_scalar)
{
	struct cyc_variable *variable = parser->variable;
	struct cyc_member *object = &parser->object, member;
	const struct cyc_member named = *object;

	for (int i = 0; needs_scalar && i < MAX_WRAPPERS && cyc_type_has_members(&object->type) &&
			cyc_type_only_member(parser->image, &object->type, &member);
	     i++)
		enter(parser, &member);
	variable->is_scalar = cyc_type_scalar(parser->image, &object->type, &variable->type);
	variable->size = parser->dimension ? 0 : cyc_type_size(&object->type);
	if (!variable->is_scalar && needs_scalar) {
		*object = named;
		return fail_not_scalar(parser);
	}
	if (variable->is_scalar && object->bit_size && variable->type.kind != CYC_VALUE_FLOAT) {
		variable->first_bit = object->bit_offset % 8;
		variable->type.bits = object->bit_size;
		variable->size = (variable->first_bit + object->bit_size + 7) / 8;
	}
	return settle(parser, variable->size);
}

static int finish_untyped(struct parser *parser, bool has_more, bool needs_scalar)
{
	const uint32_t size = parser->global.size;

	*parser->variable = (struct cyc_variable){
		.address = parser->global.address,
		.size = size,
		.is_scalar = size == 1 || size == 2 || size == 4 || size == 8,
		.type = { .kind = CYC_VALUE_UNTYPED, .bits = 8 * size },
	};
	if (has_more || (needs_scalar && !parser->variable->is_scalar))
		return fail_at(
			parser,
			"has no debug information in %s, so its type is not known; build its file with -g",
			parser->image->info.name);
	return 0;
}

static int parse_address(struct parser *parser, const char *expression)
{
	static const struct {
		const char *name;
		enum cyc_value_kind kind;
		uint32_t size;
	} types[] = {
		{ "uint8_t", CYC_VALUE_UNSIGNED, 1 },  { "int8_t", CYC_VALUE_SIGNED, 1 },
		{ "uint16_t", CYC_VALUE_UNSIGNED, 2 }, { "int16_t", CYC_VALUE_SIGNED, 2 },
		{ "uint32_t", CYC_VALUE_UNSIGNED, 4 }, { "int32_t", CYC_VALUE_SIGNED, 4 },
		{ "uint64_t", CYC_VALUE_UNSIGNED, 8 }, { "int64_t", CYC_VALUE_SIGNED, 8 },
		{ "float", CYC_VALUE_FLOAT, 4 },       { "double", CYC_VALUE_FLOAT, 8 },
	};
	char name[CYC_EXPRESSION_MAX + 1] = "uint32_t";
	const bool has_cast = take(parser, "(");
	uint64_t address;

	take(parser, "volatile ");
	if ((has_cast &&
	     !(take_word(parser, NAME_CHARACTERS, name) && take(parser, "*") && take(parser, ")"))) ||
	    !take_number(parser, &address) || (take(parser, "") && *parser->at))
		return cyc_fail(
			parser->err, CYC_INVALID,
			"'%s' is not a valid address; write it as 0x20000100, or as *(int16_t *)0x20000100",
			expression);
	for (size_t i = 0; i < CYC_COUNT(types); i++) {
		if (strcmp(name, types[i].name) != 0)
			continue;
		if (address + types[i].size - 1 > UINT32_MAX)
			return cyc_fail(parser->err, CYC_INVALID, "'%s' goes past the end of memory",
					expression);
		*parser->variable = (struct cyc_variable){
			.address = (uint32_t)address,
			.size = types[i].size,
			.is_scalar = true,
			.is_bare_address = true,
			.type = { .kind = types[i].kind, .bits = 8 * types[i].size },
		};
		return 0;
	}
	return cyc_fail(parser->err, CYC_INVALID,
			"'%s' is not a type for an address; use int8_t to int64_t, uint8_t to uint64_t, "
			"float or double",
			name);
}

/* The last colon that is not half of a "::" ends the file's name. */
static bool take_file(struct parser *parser, char file[CYC_EXPRESSION_MAX + 1])
{
	for (const char *colon = parser->at + strlen(parser->at); colon-- > parser->at + 1;) {
		if (*colon != ':' || colon[1] == ':' || colon[-1] == ':')
			continue;
		cyc_text_copy(file, (size_t)(colon - parser->at) + 1, parser->at);
		parser->at = colon + 1;
		return true;
	}
	return false;
}

static int parse(struct parser *parser, const char *expression, bool needs_scalar)
{
	char file[CYC_EXPRESSION_MAX + 1], name[CYC_EXPRESSION_MAX + 1];
	const bool has_star = take(parser, "*");

	take(parser, "");
	parser->start = parser->at;
	if (isdigit((unsigned char)*parser->at) ? !strchr(parser->at, ':') : has_star && *parser->at == '(')
		return parse_address(parser, expression);

	const bool has_file = take_file(parser, file);

	if (!take_word(parser, NAME_CHARACTERS ":", name))
		return fail_syntax(parser, expression);
	if (!parser->image)
		return cyc_fail(parser->err, CYC_INVALID, "finding '%s' needs the firmware's ELF", name);
	if (parser->root)
		parser->global.has_die =
			dwarf_die_addr_die(parser->root->dwarf, parser->root->die, &parser->global.die);
	else if (cyc_global_find(parser->image, has_file ? file : NULL, name, &parser->global, parser->err))
		return CYC_INVALID;
	parser->done = (int)(parser->at - parser->start);
	if (!parser->global.has_die || !cyc_type_of(parser->image, &parser->global.die, &parser->object.type))
		return finish_untyped(parser, has_star || (take(parser, "") && *parser->at), needs_scalar);
	if (take_selectors(parser, expression) || (has_star && select_index(parser, 0)))
		return CYC_INVALID;
	return finish(parser, needs_scalar);
}

static int resolve(struct cyc_image *image, const struct cyc_parameter *root, const char *expression,
		   bool needs_scalar, struct cyc_variable *variable, struct cyc_error *err)
{
	struct parser parser = {
		.image = image, .root = root, .at = expression, .variable = variable, .err = err
	};

	*variable = (struct cyc_variable){ 0 };
	if (strlen(expression) > CYC_EXPRESSION_MAX)
		return cyc_fail(err, CYC_INVALID, "an expression is longer than the limit of %d characters",
				CYC_EXPRESSION_MAX);
	if (!parse(&parser, expression, needs_scalar))
		return 0;
	cyc_text_clean(err->message);
	return CYC_INVALID;
}

int cyc_variable_resolve(struct cyc_image *image, const char *expression, struct cyc_variable *variable,
			 struct cyc_error *err)
{
	return resolve(image, NULL, expression, true, variable, err);
}

int cyc_variable_locate(struct cyc_image *image, const char *expression, struct cyc_variable *variable,
			struct cyc_error *err)
{
	return resolve(image, NULL, expression, false, variable, err);
}

const struct cyc_parameter *cyc_variable_root(const struct cyc_parameters *parameters, const char *expression)
{
	const char *name = expression + strspn(expression, "* \t");
	const size_t length = strspn(name, NAME_CHARACTERS);

	for (size_t i = 0; i < parameters->count && !strchr(name, ':'); i++) {
		if (strlen(parameters->items[i].name) == length &&
		    !strncmp(parameters->items[i].name, name, length))
			return &parameters->items[i];
	}
	return NULL;
}

int cyc_variable_resolve_from(struct cyc_image *image, const struct cyc_parameter *root,
			      const char *expression, struct cyc_variable *variable, struct cyc_error *err)
{
	return resolve(image, root, expression, true, variable, err);
}

union cyc_value cyc_variable_value(const struct cyc_variable *variable, uint32_t address,
				   const uint32_t *words)
{
	const uint32_t shift = address % 4 * 8 + variable->first_bit;
	const size_t count = cyc_variable_words(variable, address);
	uint64_t raw = words[0] >> shift;

	if (count > 1)
		raw |= (uint64_t)words[1] << (32 - shift);
	if (count > 2 && shift)
		raw |= (uint64_t)words[2] << (64 - shift);
	return cyc_value_from_bits(&variable->type, raw);
}
