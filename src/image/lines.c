/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs DWARF's line programs (DWARF 5, section 6.2). libdw would merge a unit's sequences by address, after
 * which the lines of a dropped function cannot be told from those of real code. */
#include "image/debug.h"

#include <dwarf.h>
#include <stdlib.h>

/* Units may share a line program, but each run of one costs its size again. */
#define MAX_PASSES 4

/* Reading past the end gives zeros. */
struct cursor {
	const uint8_t *at, *end;
};

struct program {
	struct cyc_image *image;
	const struct cyc_elf_file *elf;
	uint32_t unit;
	struct cursor in;
	uint8_t instruction_size;
	bool default_is_statement;
	int8_t line_base;
	uint8_t line_range;
	uint8_t opcode_base;
	const uint8_t *operand_counts;
	struct cyc_line row;
	size_t first_line; /* of the open sequence */
	bool out_of_memory;
};

static uint64_t take(struct cursor *in, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size && in->at < in->end; i++)
		value |= (uint64_t)*in->at++ << 8 * i;
	return value;
}

static uint32_t take_leb128(struct cursor *in, bool is_signed)
{
	uint32_t value = 0;

	for (size_t shift = 0;;) {
		const uint32_t byte = (uint32_t)take(in, 1);

		value |= shift < 32 ? (byte & 0x7F) << shift : 0;
		shift += 7;
		if (!(byte & 0x80))
			return is_signed && byte & 0x40 && shift < 32 ? value | UINT32_MAX << shift : value;
	}
}

/* Splits off the next size bytes. */
static struct cursor take_part(struct cursor *in, uint64_t size)
{
	const struct cursor part = { in->at, in->at + CYC_MIN(size, (uint64_t)(in->end - in->at)) };

	in->at = part.end;
	return part;
}

static bool read_header(struct program *program, struct cursor in)
{
	const uint64_t length = take(&in, 4);
	const size_t offset_size = length == UINT32_MAX ? 8 : 4;

	in = take_part(&in, offset_size == 8 ? take(&in, 8) : length);

	const uint64_t version = take(&in, 2);

	take(&in, version >= 5 ? 2 : 0); /* the sizes of an address and a segment */

	struct cursor header = take_part(&in, take(&in, offset_size));

	program->in = in;
	program->instruction_size = (uint8_t)take(&header, 1);
	take(&header, version >= 4 ? 1 : 0); /* operations in a VLIW instruction */
	program->default_is_statement = take(&header, 1);
	program->line_base = (int8_t)take(&header, 1);
	program->line_range = (uint8_t)take(&header, 1);
	program->opcode_base = (uint8_t)take(&header, 1);
	program->operand_counts = header.at;
	return version >= 2 && version <= 5 && program->line_range && program->opcode_base &&
	       header.end - header.at >= program->opcode_base - 1;
}

static void start_sequence(struct program *program)
{
	program->row =
		(struct cyc_line){ .line = 1, .file = 1, .is_statement = program->default_is_statement };
	program->first_line = program->image->debug->lines.count;
}

static void add_row(struct program *program)
{
	struct cyc_debug *debug = program->image->debug;
	const size_t limit = (size_t)program->image->limit_mib * CYC_ROWS_A_MIB;

	debug->passed_limit |= limit && ++debug->rows > limit;

	struct cyc_line *line = debug->passed_limit ? NULL : cyc_array_push(&debug->lines);

	if (line)
		*line = program->row;
	program->out_of_memory |= !line;
}

struct search {
	const struct cyc_image *image;
	bool found;
};

static int look_for_zero(Dwarf_Die *die, void *context)
{
	struct search *search = context;
	Dwarf_Addr low;

	search->found =
		!dwarf_lowpc(die, &low) && low == 0 && cyc_debug_is_function_at_zero(search->image, die);
	return search->found ? DWARF_CB_ABORT : DWARF_CB_OK;
}

/* Real code at 0 is defined in this unit, and its sequence ends where a function does. */
static bool is_real_at_zero(struct program *program, uint32_t size)
{
	struct cyc_image *image = program->image;
	const struct cyc_function *first = cyc_debug_function_at_zero(image, program->elf);
	const struct cyc_function *last =
		first ? cyc_image_function_at(image, first->address + size - 1) : NULL;
	Dwarf_Die *unit = &image->debug->units.items[program->unit];
	struct search search = { .image = image };

	if (!last || last->address + last->size != first->address + size)
		return false;
	dwarf_getfuncs(unit, look_for_zero, &search, 0);
	return search.found || dwarf_srclang(unit) == DW_LANG_Mips_Assembler;
}

static void end_sequence(struct program *program)
{
	struct cyc_debug *debug = program->image->debug;
	const size_t first = program->first_line;
	const uint32_t start = first < debug->lines.count ? debug->lines.items[first].address : UINT32_MAX;
	const uint32_t end = program->row.address;
	const uint32_t shift = cyc_image_to_run_time(program->image, program->elf, start) - start;
	struct cyc_sequence *sequence = NULL;

	if (start < end && cyc_elf_section_at(program->image, program->elf, start + shift) &&
	    (start > 0 || is_real_at_zero(program, end)))
		sequence = cyc_array_push(&debug->sequences);
	if (sequence) {
		*sequence = (struct cyc_sequence){ start + shift, end + shift, program->unit, first,
						   debug->lines.count - first };
		for (size_t i = first; i < debug->lines.count; i++)
			debug->lines.items[i].address += shift;
	} else {
		debug->lines.count = first;
	}
	start_sequence(program);
}

static void run_extended(struct program *program)
{
	struct cursor operands = take_part(&program->in, take_leb128(&program->in, false));
	const uint64_t opcode = take(&operands, 1);

	if (opcode == DW_LNE_end_sequence)
		end_sequence(program);
	else if (opcode == DW_LNE_set_address)
		program->row.address = (uint32_t)take(&operands, 4) & ~1u;
}

static void run_standard(struct program *program, uint8_t opcode)
{
	struct cyc_line *row = &program->row;

	switch (opcode) {
	case DW_LNS_copy:
		add_row(program);
		break;
	case DW_LNS_advance_pc:
		row->address += take_leb128(&program->in, false) * program->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += take_leb128(&program->in, true);
		break;
	case DW_LNS_set_file:
		row->file = take_leb128(&program->in, false);
		break;
	case DW_LNS_negate_stmt:
		row->is_statement = !row->is_statement;
		break;
	case DW_LNS_const_add_pc:
		row->address +=
			(255u - program->opcode_base) / program->line_range * program->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += (uint32_t)take(&program->in, 2);
		break;
	default:
		for (uint8_t i = 0; i < program->operand_counts[opcode - 1]; i++)
			take_leb128(&program->in, false);
	}
}

static void run(struct program *program)
{
	start_sequence(program);
	while (program->in.at < program->in.end && !program->out_of_memory) {
		const uint8_t opcode = *program->in.at++;

		if (opcode >= program->opcode_base) {
			const int special = opcode - program->opcode_base;

			program->row.address +=
				(uint32_t)(special / program->line_range * program->instruction_size);
			program->row.line += (uint32_t)(program->line_base + special % program->line_range);
			add_row(program);
		} else if (opcode == 0) {
			run_extended(program);
		} else {
			run_standard(program, opcode);
		}
	}
}

static int compare_sequences(const void *left, const void *right)
{
	const struct cyc_sequence *a = left, *b = right;

	/* Of the copies of a C++ inline function, the linker keeps the first; it must sort last. */
	return a->address != b->address ? CYC_COMPARE(a->address, b->address)
					: CYC_COMPARE(b->first_line, a->first_line);
}

/* If a dropped function still passes for the one at 0, no lines are better than perhaps the wrong ones. */
static void drop_rivals_at_zero(struct cyc_image *image, const struct cyc_elf_file *elf)
{
	const struct cyc_function *function = cyc_debug_function_at_zero(image, elf);
	size_t last = function ? cyc_count_up_to(&image->debug->sequences, function->address) : 0;
	struct cyc_sequence *sequences = image->debug->sequences.items;

	if (last < 2 || sequences[last - 2].address != function->address)
		return;
	while (last-- && sequences[last].address == function->address)
		sequences[last].line_count = 0;
}

static void read_file(struct cyc_image *image, struct cyc_debug_file *file)
{
	const struct cyc_debug *debug = image->debug;
	const Elf_Data *data = file->dwarf ? cyc_debug_section(file, "line") : NULL;
	size_t done = 0;

	for (uint32_t i = 0; data && i < debug->units.count && done / MAX_PASSES <= data->d_size; i++) {
		struct program program = { .image = image, .elf = file->source, .unit = i };
		const uint8_t *bytes = data->d_buf;
		Dwarf_Attribute attribute;
		Dwarf_Word offset;

		if (cyc_debug_file_of(image, &debug->units.items[i]) == file &&
		    !dwarf_formudata(dwarf_attr(&debug->units.items[i], DW_AT_stmt_list, &attribute),
				     &offset) &&
		    offset < data->d_size &&
		    read_header(&program, (struct cursor){ bytes + offset, bytes + data->d_size })) {
			done += (size_t)(program.in.end - program.in.at);
			run(&program);
		}
	}
}

struct cyc_debug *cyc_debug_lines(struct cyc_image *image)
{
	struct cyc_debug *debug = cyc_debug_open(image);

	if (!debug || debug->lines_read)
		return debug;
	debug->lines_read = true;
	for (size_t i = 0; i < image->info.file_count; i++)
		read_file(image, &debug->files[i]);
	cyc_sort(&debug->sequences, compare_sequences);
	for (size_t i = 0; i < image->info.file_count; i++)
		drop_rivals_at_zero(image, &image->elves[i]);
	return debug;
}

void cyc_debug_line_at(struct cyc_image *image, uint32_t address, const char **path, uint32_t *line)
{
	const struct cyc_debug *debug = cyc_debug_lines(image);
	const size_t sequences = debug ? cyc_count_up_to(&debug->sequences, address) : 0;

	if (!sequences || address >= debug->sequences.items[sequences - 1].end)
		return;

	const struct cyc_sequence *sequence = &debug->sequences.items[sequences - 1];
	const struct cyc_line *lines = debug->lines.items + sequence->first_line;
	const size_t count = cyc_count_addresses(lines, sequence->line_count, sizeof(*lines), address);

	if (count) {
		*path = cyc_debug_path(image, sequence->unit, lines[count - 1].file);
		*line = lines[count - 1].line;
	}
}
