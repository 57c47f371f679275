/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/image.h"

#include "base/bytes.h"
#include "base/text.h"
#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_SEGMENT (64U << 20)

static int add_segment(struct sim_image *image, struct sim_segment segment, const void *bytes,
		       struct cyc_error *err)
{
	struct sim_segment *added = cyc_array_push(&image->segments);

	if (!added)
		return cyc_fail_memory(err);
	*added = segment;
	added->bytes = malloc((size_t)segment.file_size + 1);
	if (!added->bytes)
		return cyc_fail_memory(err);
	memcpy(added->bytes, bytes, segment.file_size);
	return 0;
}

static int read_segments(struct sim_image *image, Elf *elf, struct cyc_error *err)
{
	size_t file_size = 0;
	const char *file = elf_rawfile(elf, &file_size);
	GElf_Phdr header;

	for (int i = 0; file && gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type != PT_LOAD || !header.p_memsz)
			continue;
		if (header.p_filesz && header.p_offset + header.p_filesz > file_size)
			return cyc_fail(err, CYC_INVALID, "the file is cut off");
		if (CYC_MAX(header.p_memsz, header.p_filesz) > MAX_SEGMENT)
			return cyc_fail(err, CYC_INVALID, "a segment is larger than 64 MiB");

		struct sim_segment segment = { (uint32_t)header.p_paddr, (uint32_t)header.p_filesz,
					       (uint32_t)header.p_vaddr, (uint32_t)header.p_memsz, NULL };

		if (add_segment(image, segment, header.p_filesz ? file + header.p_offset : file, err))
			return err->status;
	}
	return 0;
}

static bool is_loaded(const struct sim_image *image, uint32_t address)
{
	for (size_t i = 0; i < image->segments.count; i++) {
		if (address - image->segments.items[i].load_address < image->segments.items[i].file_size)
			return true;
	}
	return false;
}

/* The table is where the entry point stands as the reset vector, or else the lowest that can be one. That
 * passes over an RP2040's second-stage loader, which only sets the flash up and then goes to the table behind
 * it. */
static int find_vectors(struct sim_image *image, uint32_t entry, struct cyc_error *err)
{
	uint64_t best = UINT64_MAX;
	uint32_t start = UINT32_MAX, end = 0;

	for (size_t i = 0; i < image->segments.count; i++) {
		const struct sim_segment *segment = &image->segments.items[i];

		if (segment->file_size && segment->load_address < SIM_RAM_START) {
			start = CYC_MIN(start, segment->load_address);
			end = CYC_MAX(end, segment->load_address + segment->file_size);
		}
		for (uint32_t at = 0; at + 8 <= segment->file_size; at += 128) {
			uint32_t sp = cyc_get_le32(segment->bytes + at);
			uint32_t reset = cyc_get_le32(segment->bytes + at + 4);
			bool fits = reset == (entry | 1) && sp % 4 == 0;
			bool may_fit =
				reset & 1 && is_loaded(image, reset) && sp && sp % 4 == 0 && sp < SIM_SYSTEM;
			uint64_t rank = (uint64_t)!fits << 33 | (uint64_t) !(fits || may_fit) << 32 |
					(segment->load_address + at);

			if (rank < best) {
				best = rank;
				image->vectors = (uint32_t)rank;
				image->initial_sp = sp;
			}
		}
	}
	if (best == UINT64_MAX)
		return cyc_fail(err, CYC_INVALID, "it holds nothing to load; is it a linked image?");
	image->link_start = start;
	image->link_size = end > start ? end - start : 0;
	if (image->offset && image->offset < image->link_size)
		return cyc_fail(err, CYC_INVALID, "--load-offset must be at least the image's size, %#x",
				image->link_size);
	return 0;
}

static int add_symbol(struct sim_image *image, const GElf_Sym *entry, const char *name, struct cyc_error *err)
{
	struct sim_symbol *symbol = cyc_array_push(&image->symbols);
	int binding = GELF_ST_BIND(entry->st_info);

	if (!symbol || !(symbol->name = strdup(name)))
		return cyc_fail_memory(err);
	cyc_text_clean(symbol->name);
	symbol->is_code = GELF_ST_TYPE(entry->st_info) == STT_FUNC;
	symbol->address = (uint32_t)entry->st_value & ~(uint32_t)symbol->is_code;
	if (symbol->address - image->link_start < image->link_size)
		symbol->address += image->offset;
	symbol->size = (uint32_t)entry->st_size;
	symbol->rank = (uint8_t)((symbol->size ? 0 : 4) + (binding == STB_WEAK ? 2 : binding == STB_LOCAL));
	return 0;
}

static int read_symbols(struct sim_image *image, Elf *elf, struct cyc_error *err)
{
	GElf_Shdr header;
	GElf_Sym entry;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
			continue;

		Elf_Data *data = elf_getdata(section, NULL);

		for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
			const char *name = elf_strptr(elf, header.sh_link, entry.st_name);

			if (name && *name && *name != '$' && entry.st_shndx != SHN_UNDEF &&
			    GELF_ST_TYPE(entry.st_info) <= STT_FUNC && add_symbol(image, &entry, name, err))
				return err->status;
		}
	}
	return 0;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct sim_symbol *a = left, *b = right;

	if (a->is_code != b->is_code)
		return a->is_code ? -1 : 1;
	if (a->address != b->address)
		return CYC_COMPARE(a->address, b->address);
	return a->rank != b->rank ? CYC_COMPARE(a->rank, b->rank) : strcmp(a->name, b->name);
}

/* Symbols at one address are one function. One without a size reaches to the next. */
static int list_functions(struct sim_image *image, struct cyc_error *err)
{
	struct sim_function *function = cyc_array_push(&image->functions);

	if (!function)
		return cyc_fail_memory(err);
	function->name = "(unknown)";
	function->address = UINT32_MAX;
	if (image->symbols.count)
		qsort(image->symbols.items, image->symbols.count, sizeof(struct sim_symbol), compare_symbols);
	for (size_t i = 0; i < image->symbols.count && image->symbols.items[i].is_code; i++) {
		const struct sim_symbol *symbol = &image->symbols.items[i];

		if (symbol->address != function->address) {
			if (!(function = cyc_array_push(&image->functions)))
				return cyc_fail_memory(err);
			function->name = symbol->name;
			function->address = symbol->address;
			function->end = symbol->size ? symbol->address + symbol->size : UINT32_MAX;
			function->first_symbol = i;
		}
		function->symbol_count++;
	}
	return 0;
}

static int read_elf(struct sim_image *image, Elf *elf, struct cyc_error *err)
{
	GElf_Ehdr header;

	if (!elf || !gelf_getehdr(elf, &header))
		return cyc_fail(err, CYC_INVALID, "not an ELF file; give the linker's output");
	if (header.e_machine != EM_ARM || header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    header.e_ident[EI_CLASS] != ELFCLASS32)
		return cyc_fail(err, CYC_INVALID, "not an image for a little-endian Cortex-M");
	if (read_segments(image, elf, err) || find_vectors(image, (uint32_t)header.e_entry, err) ||
	    read_symbols(image, elf, err))
		return err->status;
	return list_functions(image, err);
}

int sim_image_load(struct sim_image *image, const char *path, uint32_t offset, struct cyc_error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	*image = (struct sim_image){ .offset = offset };
	if (fd < 0)
		return cyc_fail(err, CYC_INVALID, "%s: %s", path, strerror(errno));
	image->path = strdup(path);
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	int status = read_elf(image, elf, err);

	elf_end(elf);
	close(fd);
	if (status)
		cyc_error_prefix(err, "%s: ", path);
	return status;
}

int sim_image_park(struct sim_image *image, struct cyc_error *err)
{
	/* The stack pointer, the reset vector, and "1: wfi; b 1b". */
	static const uint8_t program[] = { 0, 0x10, 0, 0x20, 9, 0, 0, 0, 0x30, 0xbf, 0xfd, 0xe7 };
	struct sim_segment segment = { .file_size = sizeof(program), .size = sizeof(program) };

	*image = (struct sim_image){ 0 };
	if (add_segment(image, segment, program, err) || find_vectors(image, 9, err))
		return err->status;
	return list_functions(image, err);
}

void sim_image_release(struct sim_image *image)
{
	for (size_t i = 0; i < image->segments.count; i++)
		free(image->segments.items[i].bytes);
	for (size_t i = 0; i < image->symbols.count; i++)
		free(image->symbols.items[i].name);
	free(image->path);
	free(image->segments.items);
	free(image->symbols.items);
	free(image->functions.items);
	*image = (struct sim_image){ 0 };
}

struct sim_function *sim_image_function_at(const struct sim_image *image, uint32_t address)
{
	struct sim_function *functions = image->functions.items;
	size_t low = 0, high = image->functions.count;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (functions[middle].address <= address)
			low = middle;
		else
			high = middle;
	}
	/* Assembly routines nest: past the end of an inner one, the outer one goes on. */
	for (size_t i = low; i > 0 && low - i < 8; i--)
		if (address < functions[i].end)
			return &functions[i];
	return functions;
}

int sim_image_resolve(const struct sim_image *image, const char *text, uint32_t *address,
		      struct cyc_error *err)
{
	size_t length = isdigit((unsigned char)*text) ? 0 : strcspn(text, "+");
	const char *number = text + length + (text[length] == '+');
	uint64_t offset = 0;

	if ((*number || !length) && cyc_parse_integer(number, 0, UINT32_MAX, &offset, err))
		return err->status;
	*address = (uint32_t)offset & ~1U;
	if (!length)
		return 0;
	for (size_t i = 0; i < image->symbols.count; i++) {
		const struct sim_symbol *symbol = &image->symbols.items[i];

		if (!strncmp(symbol->name, text, length) && !symbol->name[length]) {
			*address += symbol->address;
			return 0;
		}
	}
	return cyc_fail(err, CYC_INVALID, "the image has no symbol '%.*s'", (int)length, text);
}
