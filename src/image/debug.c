/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "image/debug.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

static void list_units(struct cyc_debug *debug, Dwarf *dwarf, uint32_t limit_mib)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die, *slot;
	uint8_t type;

	while (!debug->passed_limit && dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL) == 0) {
		debug->passed_limit = limit_mib && ++debug->units_seen > limit_mib * CYC_UNITS_A_MIB;
		if ((type == DW_UT_compile || type == DW_UT_partial || type == DW_UT_skeleton) &&
		    (slot = cyc_array_push(&debug->units)))
			*slot = die;
	}
}

/* libdw would open whatever file such a section names, and an image may come from a daemon's client. */
static bool hide_links(Elf *elf)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
		Elf32_Shdr *header = elf32_getshdr(section);
		const char *name = header ? elf_strptr(elf, names, header->sh_name) : NULL;

		if (name && (strstr(name, "debugaltlink") || strstr(name, "debug_sup")))
			header->sh_type = SHT_NOBITS;
	}
	return true;
}

static bool open_file(struct cyc_debug_file *file, const struct cyc_elf_file *source)
{
	file->source = source;
	if (!source->has_dwarf || !(file->bytes = malloc(source->debug.size)))
		return false;
	memcpy(file->bytes, source->debug.bytes, source->debug.size);
	file->elf = elf_memory((char *)file->bytes, source->debug.size);
	file->dwarf =
		file->elf && hide_links(file->elf) ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
	return file->dwarf;
}

struct cyc_debug *cyc_debug_open(struct cyc_image *image)
{
	if (image->debug)
		return image->debug->has_dwarf ? image->debug : NULL;

	struct cyc_debug *debug = image->debug = calloc(1, sizeof(*debug));

	for (size_t i = 0; debug && i < image->info.file_count; i++) {
		if (!open_file(&debug->files[i], &image->elves[i]))
			continue;
		debug->has_dwarf = true;
		list_units(debug, debug->files[i].dwarf, image->limit_mib);
	}
	return debug && debug->has_dwarf ? debug : NULL;
}

struct cyc_debug_file *cyc_debug_file_of(const struct cyc_image *image, const Dwarf_Die *die)
{
	size_t index = image->info.file_count - 1;

	while (index && image->debug->files[index].dwarf != dwarf_cu_getdwarf(die->cu))
		index--;
	return &image->debug->files[index];
}

void cyc_debug_free(struct cyc_debug *debug)
{
	if (!debug)
		return;
	for (size_t i = 0; i < debug->names.count; i++)
		free(debug->names.items[i].name);
	for (size_t i = 0; i < debug->enums.count; i++)
		free(debug->enums.items[i].enumerators.items);
	free(debug->enums.items);
	free(debug->names.items);
	free(debug->units.items);
	free(debug->paths.items);
	free(debug->lines.items);
	free(debug->sequences.items);
	free(debug->scopes.items);
	free(debug->ranges.items);
	cyc_map_release(&debug->path_numbers);
	cyc_map_release(&debug->name_numbers);
	for (size_t i = 0; i < CYC_COUNT(debug->files); i++) {
		dwarf_end(debug->files[i].dwarf);
		elf_end(debug->files[i].elf);
		free(debug->files[i].bytes);
	}
	free(debug);
}

Elf_Data *cyc_debug_section(struct cyc_debug_file *file, const char *name)
{
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(file->elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		const char *found =
			gelf_getshdr(section, &header) ? elf_strptr(file->elf, names, header.sh_name) : NULL;

		if (!found || found[0] != '.' || header.sh_flags & SHF_COMPRESSED)
			continue;
		found += found[1] == 'z' ? 2 : 1;
		if (!strncmp(found, "debug_", 6) && !strcmp(found + 6, name)) {
			Elf_Data *data = elf_getdata(section, NULL);

			return data && data->d_buf ? data : NULL;
		}
	}
	return NULL;
}

static bool is_absolute(const char *path)
{
	return path[0] == '/' || path[0] == '\\' || (path[0] && path[1] == ':');
}

static const char *read_path(struct cyc_image *image, Dwarf_Die *unit, uint32_t file)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrcfiles(unit, &files, &count) || file >= count)
		return NULL;

	const char *path = dwarf_filesrc(files, file, NULL, NULL);
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	if (!path)
		return NULL;
	if (!folder || is_absolute(path) || !strncmp(path, folder, strlen(folder)))
		return cyc_image_keep(image, strdup(path));
	return cyc_image_format(image, "%s/%s", folder, path);
}

const char *cyc_debug_path(struct cyc_image *image, uint32_t unit, uint32_t file)
{
	struct cyc_debug *debug = image->debug;
	uint64_t *number = cyc_map_at(&debug->path_numbers, (uint64_t)unit << 32 | file);

	if (!number)
		return NULL;
	if (!*number) {
		const char **slot = cyc_array_push(&debug->paths);

		if (!slot)
			return NULL;
		*slot = read_path(image, &debug->units.items[unit], file);
		*number = debug->paths.count;
	}
	return debug->paths.items[*number - 1];
}

const char *cyc_debug_symbol(Dwarf_Die *die)
{
	static const unsigned int kinds[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	Dwarf_Attribute attribute;
	const char *text = NULL;

	for (size_t i = 0; !text && i < CYC_COUNT(kinds); i++)
		text = dwarf_formstring(dwarf_attr_integrate(die, kinds[i], &attribute));
	return text;
}

const struct cyc_function *cyc_debug_function_at_zero(const struct cyc_image *image,
						      const struct cyc_elf_file *elf)
{
	const uint32_t address = cyc_image_to_run_time(image, elf, 0);
	const struct cyc_function *function =
		cyc_elf_section_at(image, elf, address) ? cyc_image_function_at(image, address) : NULL;

	return function && function->address == address && !cyc_image_to_link_time(image, address) ? function
												   : NULL;
}

bool cyc_debug_is_function_at_zero(const struct cyc_image *image, Dwarf_Die *die)
{
	const struct cyc_function *function =
		cyc_debug_function_at_zero(image, cyc_debug_file_of(image, die)->source);
	const char *text = function ? cyc_debug_symbol(die) : NULL;
	Dwarf_Addr high;

	if (!text || dwarf_highpc(die, &high) || high != function->size)
		return false;
	return !strncmp(function->symbol, text, strlen(text)) ||
	       cyc_name_match(&image->functions.items[function->index].symbol->name, text) != CYC_MATCH_NONE;
}
