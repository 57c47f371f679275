/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Firmware images, and the names of what is in them. */
#include "fuzz.h"

#include "image/bundle.h"
#include "image/code/disasm.h"
#include "image/code/flow.h"
#include "image/data/variable.h"
#include "image/site.h"
#include "image/source.h"
#include "image/unwind.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

static bool resolves(struct cyc_image *image, const char *what)
{
	struct cyc_site site;

	if (!fuzz_took(cyc_site_resolve(image, what, &site, &fuzz_err)))
		return false;
	fuzz_require(fuzz_is_clean(site.name) && fuzz_is_clean(site.note) && site.from % 2 == 0);
	fuzz_require(site.kind == CYC_SITE_FUNCTION || (site.to % 2 == 0 && site.to != site.from));
	return true;
}

static bool what(struct cyc_file input)
{
	resolves(NULL, input.bytes);
	return resolves(fuzz_image(), input.bytes);
}

static bool reads(struct cyc_image *image, const char *text)
{
	static const uint32_t words[CYC_VARIABLE_MAX_WORDS] = { 0x80000001, 0xffffffff, 1 };
	struct cyc_variable variable;
	struct cyc_label spare;

	if (!fuzz_took(cyc_variable_resolve(image, text, &variable, &fuzz_err)))
		return false;
	fuzz_require(variable.is_scalar && cyc_variable_words(&variable, 3) <= CYC_VARIABLE_MAX_WORDS);
	fuzz_require(fuzz_is_clean(
		cyc_value_text(&variable.type, cyc_variable_value(&variable, 3, words), &spare)));
	return true;
}

static bool expression(struct cyc_file input)
{
	reads(NULL, input.bytes);
	return reads(fuzz_image(), input.bytes);
}

/* Any word on the stack is a return address. */
static bool read_stack(void *image, uint32_t address, uint32_t *value)
{
	*value = cyc_image_function(image, address / 4 % cyc_image_info(image)->function_count)->address + 7;
	return address < 0x20001100;
}

static void look_at(struct cyc_image *image, uint32_t address)
{
	struct cyc_machine machine = { .r[7] = 0x20001000,
				       .r[13] = 0x20001000,
				       .r[14] = address + 5,
				       .r[15] = address,
				       .read = read_stack,
				       .context = image };
	struct cyc_source chain[CYC_SOURCE_MAX_DEPTH];
	struct cyc_instruction instruction;
	struct cyc_frame frames[16];

	fuzz_require(cyc_unwind(image, &machine, frames, CYC_COUNT(frames)) >= 1);
	for (size_t i = cyc_source_at(image, address, chain, CYC_COUNT(chain)); i-- > 0;)
		fuzz_require(fuzz_is_clean(chain[i].function) &&
			     (!chain[i].file || fuzz_is_clean(chain[i].file)));
	if (cyc_disasm_at(image, address, &instruction))
		fuzz_require(instruction.size && instruction.size <= 4 && fuzz_is_clean(instruction.text));
}

static void analyse(struct cyc_image *image, const struct cyc_function *function)
{
	struct cyc_return_sites sites;
	struct cyc_flow flow;

	fuzz_require(fuzz_is_clean(function->name));
	fuzz_must(cyc_flow_analyse(image, function, &flow, &fuzz_err));
	for (size_t i = 0; i < flow.exit_count; i++)
		fuzz_require(cyc_function_holds(function, flow.exits[i].address));
	fuzz_must(cyc_flow_return_sites(image, function, &sites, &fuzz_err));
	for (size_t i = 0; i < sites.count; i++)
		fuzz_require(cyc_disasm_is_start(image, sites.sites[i].address));
	look_at(image, function->address + (function->size / 2 & ~1U));
}

static uint8_t *copy_of_image(void)
{
	const struct cyc_image_info *info = cyc_image_info(fuzz_image());
	uint8_t *bytes = malloc(info->size);

	fuzz_require(bytes);
	return memcpy(bytes, info->bytes, info->size);
}

/* The input is a list of bytes to change. Each part of the file is hit as often, however small it is. */
static bool elf(struct cyc_file input)
{
	const struct cyc_image_info *good = cyc_image_info(fuzz_image());
	const uint32_t offset = input.size % 8 == 7 ? 0x4000 : 0;
	uint8_t *bytes = copy_of_image();
	struct cyc_image *image;
	Elf32_Ehdr file;

	memcpy(&file, good->bytes, sizeof(file));
	while (input.size) {
		const size_t index = fuzz_take(&input, 1) % (file.e_shnum + 1U);
		Elf32_Shdr part = { .sh_offset = file.e_shoff,
				    .sh_size = file.e_shnum * (uint32_t)sizeof(part) };

		if (index < file.e_shnum)
			memcpy(&part, good->bytes + file.e_shoff + index * sizeof(part), sizeof(part));
		if (!part.sh_size || part.sh_type == SHT_NOBITS)
			part = (Elf32_Shdr){ .sh_size = file.e_phoff +
							file.e_phnum * (uint32_t)sizeof(Elf32_Phdr) };

		const size_t at = part.sh_offset + fuzz_take(&input, 2) % part.sh_size;

		bytes[at] = (uint8_t)fuzz_take(&input, 1);
	}

	const bool took = fuzz_took(cyc_image_load("image", bytes, good->size, offset, &image, &fuzz_err));

	free(bytes);
	if (!took)
		return false;
	for (size_t i = 0; i < cyc_image_info(image)->function_count; i++)
		analyse(image, cyc_image_function(image, i));
	resolves(image, cyc_image_function(image, cyc_image_info(image)->function_count / 2)->name);
	resolves(image, "everywhere");
	resolves(image, "names_uart.c:50..60");
	reads(image, "current_task->name[3]");
	reads(image, "current_task->nothing");
	cyc_image_unref(image);
	return true;
}

/* The input is a list of bytes to change in the first header of a set of two files. */
static bool elf_set(struct cyc_file input)
{
	const struct cyc_bytes good = { copy_of_image(), cyc_image_info(fuzz_image())->size };
	const struct cyc_bundle bundle = { { { "a.elf", 0, good, good }, { "b.elf", 0x80000, good, { 0 } } },
					   2 };
	struct cyc_bytes packed;
	struct cyc_image *image;

	fuzz_must(cyc_bundle_pack(&bundle, &packed, &fuzz_err));
	for (size_t changes = input.size % 4; changes; changes--) {
		const size_t at = 16 + fuzz_take(&input, 1) % 32;

		packed.bytes[at] = (uint8_t)fuzz_take(&input, 1);
	}

	const bool took = fuzz_took(cyc_image_load("set", packed.bytes, packed.size, 0, &image, &fuzz_err));

	if (took) {
		analyse(image, cyc_image_function(image, 0));
		reads(image, "b.elf:current_task->priority");
		cyc_image_unref(image);
	}
	free(packed.bytes);
	free(good.bytes);
	return took;
}

/* The input takes the place of instructions. */
static bool thumb(struct cyc_file input)
{
	const struct cyc_image_info *good = cyc_image_info(fuzz_image());
	const struct cyc_function *function =
		cyc_image_function(fuzz_image(), fuzz_take(&input, 1) % good->function_count);
	const size_t size = CYC_MIN(input.size, function->size);
	uint8_t *bytes = copy_of_image();
	struct cyc_image *image;

	memcpy(bytes + (cyc_image_bytes(fuzz_image(), function->address, function->size) - good->bytes),
	       input.bytes, size);
	fuzz_must(cyc_image_load("image", bytes, good->size, 0, &image, &fuzz_err));
	analyse(image, cyc_image_function(image, function->index));
	for (uint32_t at = 0; at < size; at += 2)
		look_at(image, function->address + at);
	cyc_image_unref(image);
	free(bytes);
	return true;
}

static void seed_damage(void)
{
	fuzz_seed_noise(96);
}

const struct fuzz_target fuzz_image_targets[] = {
	{ "what", what, 3000,
	  FUZZ_TEXTS("main", "Motor::step(int)", "names_spi.c:init", "motor::control::update", "everywhere",
		     "0x08000401", "_ZN5Motor4stepEf", "../firmware/names_uart.c:50..60",
		     "0x08000400 .. 0x08000410", "a<b>::c[abi:x]") },
	{ "expression", expression, 1000,
	  FUZZ_TEXTS("sink", "current_task->name[15]", "*current_task->top",
		     "names_uart.c:current_task[1].priority", "0x20000000",
		     "*(volatile int16_t *)0x40000026") },
	{ "elf", elf, 200, NULL, seed_damage },
	{ "elf-set", elf_set, 60, NULL, seed_damage },
	{ "thumb", thumb, 500, NULL, seed_damage },
	{ 0 },
};
