/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What lies at an address of an image. */
#include "image/internal.h"

#include <string.h>

size_t cyc_count_addresses(const void *items, size_t count, size_t item_size, uint32_t address)
{
	size_t low = 0;

	while (low < count) {
		const size_t middle = low + (count - low) / 2;
		uint32_t found;

		memcpy(&found, (const char *)items + middle * item_size, sizeof(found));
		if (found <= address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

const struct cyc_section *cyc_image_section_at(const struct cyc_image *image, uint32_t address)
{
	const size_t count = cyc_count_up_to(&image->sections, address);
	const struct cyc_section *section = count ? &image->sections.items[count - 1] : NULL;

	return section && address - section->address < section->size ? section : NULL;
}

const struct cyc_section *cyc_elf_section_at(const struct cyc_image *image, const struct cyc_elf_file *elf,
					     uint32_t address)
{
	const struct cyc_section *section = cyc_image_section_at(image, address);

	return section && section->elf == elf ? section : NULL;
}

const struct cyc_image_file *cyc_image_file(const struct cyc_image *image, size_t index)
{
	return index < image->info.file_count ? &image->elves[index].file : NULL;
}

const struct cyc_image_file *cyc_image_file_at(const struct cyc_image *image, uint32_t address)
{
	const struct cyc_section *section = cyc_image_section_at(image, address);

	return section ? &section->elf->file : NULL;
}

uint32_t cyc_image_to_run_time(const struct cyc_image *image, const struct cyc_elf_file *elf,
			       uint32_t link_address)
{
	const struct cyc_section *moved = cyc_elf_section_at(image, elf, link_address + elf->file.offset);

	return moved && !moved->copied ? link_address + elf->file.offset : link_address;
}

uint32_t cyc_image_target_from(const struct cyc_image *image, uint32_t from, uint32_t link_address)
{
	const struct cyc_section *section = cyc_image_section_at(image, from);

	return section ? cyc_image_to_run_time(image, section->elf, link_address) : link_address;
}

uint32_t cyc_image_to_link_time(const struct cyc_image *image, uint32_t address)
{
	const struct cyc_section *section = cyc_image_section_at(image, address);

	return section ? address - section->address + section->link_address : address;
}

const uint8_t *cyc_image_bytes(const struct cyc_image *image, uint32_t address, uint32_t size)
{
	const struct cyc_section *section = cyc_image_section_at(image, address);

	if (!section || size > section->size - (address - section->address))
		return NULL;
	return section->bytes + (address - section->address);
}

const struct cyc_function *cyc_image_function(const struct cyc_image *image, size_t index)
{
	return index < image->functions.count ? &image->functions.items[index].function : NULL;
}

const struct cyc_function *cyc_image_function_at(const struct cyc_image *image, uint32_t address)
{
	const size_t count = cyc_count_up_to(&image->functions, address);
	const struct cyc_function_entry *entry = count ? &image->functions.items[count - 1] : NULL;

	while (entry && address - entry->address >= entry->function.size)
		entry = entry->outer;
	return entry ? &entry->function : NULL;
}

/* Link-time optimisation renames a variable that it makes local. */
static bool names_variable(const char *symbol, const char *name)
{
	const size_t length = strlen(name);

	return !strncmp(symbol, name, length) &&
	       (!symbol[length] || !strncmp(symbol + length, ".lto_priv.", 10));
}

bool cyc_image_variable(const struct cyc_image *image, const char *name, uint32_t *address, uint32_t *size)
{
	const struct cyc_symbol *found = NULL;

	for (size_t i = 0; i < image->symbols.count; i++) {
		const struct cyc_symbol *symbol = &image->symbols.items[i];

		if (symbol->kind == CYC_SYMBOL_DATA && names_variable(symbol->text, name) &&
		    (!found || symbol->elf > found->elf ||
		     (symbol->elf == found->elf && found->binding == STB_LOCAL &&
		      symbol->binding != STB_LOCAL)))
			found = symbol;
	}
	if (found && address)
		*address = found->address;
	if (found && size)
		*size = found->size;
	return found;
}

const char *cyc_image_variable_at(const struct cyc_image *image, uint32_t address)
{
	const struct cyc_symbol *found = NULL;

	for (size_t i = 0; i < image->symbols.count; i++) {
		const struct cyc_symbol *symbol = &image->symbols.items[i];

		if (symbol->kind == CYC_SYMBOL_DATA && symbol->address == address && symbol->size &&
		    (!found || symbol->elf > found->elf))
			found = symbol;
	}
	return found ? found->text : NULL;
}

const struct cyc_code_range *cyc_image_code(const struct cyc_image *image, size_t *count)
{
	*count = image->code.count;
	return image->code.items;
}

const struct cyc_code_range *cyc_image_code_at(const struct cyc_image *image, uint32_t address)
{
	const size_t count = cyc_count_up_to(&image->code, address);
	const struct cyc_code_range *range = count ? &image->code.items[count - 1] : NULL;

	return range && address - range->address < range->size ? range : NULL;
}

const struct cyc_image_info *cyc_image_info(const struct cyc_image *image)
{
	return &image->info;
}
