/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/chip/memory.h"

#include "base/bytes.h"
#include "sim/chip/vendor.h"

#include <stdlib.h>
#include <string.h>

#define GRAIN UINT64_C(0x10000)
#define FLASH_BYTES 0x100000U
#define RAM_BYTES 0x50000U

struct sim_region *sim_memory_region(struct sim_memory *memory, uint32_t address, uint32_t size)
{
	for (struct sim_region *region = memory->regions; region < memory->regions + memory->count; region++)
		if (address >= region->start && (uint64_t)address - region->start + size <= region->size)
			return region;
	return NULL;
}

uint8_t *sim_memory_at(struct sim_memory *memory, uint32_t address, uint32_t size)
{
	struct sim_region *region = sim_memory_region(memory, address, size);

	return region ? region->bytes + (address - region->start) : NULL;
}

/* Widens the map to hold a range, merging the regions that it touches. */
static int cover(struct sim_memory *memory, uint64_t start, uint64_t size, bool writable,
		 struct cyc_error *err)
{
	uint64_t end = (start + size + GRAIN - 1) & ~(GRAIN - 1);

	if (!size)
		return 0;
	if (end > SIM_SYSTEM || (start < SIM_PERIPHERALS + SIM_PERIPHERALS_SIZE && end > SIM_PERIPHERALS))
		return cyc_fail(err, CYC_INVALID, "the image needs memory at %#x, among the peripherals",
				(uint32_t)start);
	start &= ~(GRAIN - 1);
	for (size_t i = memory->count; i-- > 0;) {
		struct sim_region *other = &memory->regions[i];
		bool touches = other->start == end || other->start + other->size == start;

		if (other->start > end || other->start + other->size < start ||
		    (touches && other->writable != writable))
			continue;
		start = CYC_MIN(start, other->start);
		end = CYC_MAX(end, other->start + other->size);
		writable |= other->writable;
		*other = memory->regions[--memory->count];
	}
	if (memory->count == SIM_MAX_REGIONS - 1)
		return cyc_fail(err, CYC_INVALID, "the image is scattered over too many areas of memory");
	memory->regions[memory->count++] = (struct sim_region){ .start = (uint32_t)start,
								.size = (uint32_t)(end - start),
								.writable = writable };
	return 0;
}

static int lay_out(struct sim_memory *memory, const struct sim_chip *chip, const struct sim_image *image,
		   struct cyc_error *err)
{
	if (cover(memory, chip->flash, FLASH_BYTES, false, err) ||
	    cover(memory, SIM_RAM_START, RAM_BYTES, true, err))
		return err->status;
	/* Heap and stack lie between the start of a RAM bank and the initial stack pointer. */
	uint32_t bank = (image->initial_sp - 1) & 0xff000000;

	if (bank && bank < SIM_SYSTEM && cover(memory, bank, image->initial_sp - bank, true, err))
		return err->status;
	for (size_t i = 0; i < image->segments.count; i++) {
		const struct sim_segment *segment = &image->segments.items[i];
		bool in_ram = segment->load_address >= SIM_RAM_START;
		bool is_data = segment->address != segment->load_address || !segment->file_size;

		if (cover(memory, segment->load_address, segment->file_size, in_ram, err) ||
		    (!in_ram && cover(memory, (uint64_t)segment->load_address + image->offset,
				      segment->file_size, false, err)) ||
		    cover(memory, segment->address, segment->size, in_ram || is_data, err))
			return err->status;
	}
	for (const struct sim_constant *word = chip->constants;
	     word < chip->constants + CYC_COUNT(chip->constants); word++)
		if (word->address && word->address < SIM_RAM_START &&
		    cover(memory, word->address, 4, false, err))
			return err->status;
	return 0;
}

/* An STM32 shows its flash at address 0 too, and leaves VTOR there. */
static void add_boot_alias(struct sim_memory *memory, const struct sim_chip *chip,
			   const struct sim_image *image)
{
	memory->boot_vectors = image->vectors + image->offset;
	if (chip->family != SIM_STM32 || memory->boot_vectors != chip->flash)
		return;
	for (size_t i = 0; i < memory->count; i++)
		if (memory->regions[i].start < FLASH_BYTES)
			return;

	uint8_t *flash = sim_memory_at(memory, chip->flash, FLASH_BYTES);

	memory->regions[memory->count++] =
		(struct sim_region){ .size = FLASH_BYTES, .is_alias = true, .bytes = flash };
	memory->boot_vectors = 0;
}

static void load(struct sim_memory *memory, const struct sim_image *image)
{
	for (size_t i = 0; i < image->segments.count; i++) {
		const struct sim_segment *segment = &image->segments.items[i];
		uint32_t address = segment->load_address, size = segment->file_size;

		if (size)
			memcpy(sim_memory_at(memory, address, size), segment->bytes, size);
		if (size && address < SIM_RAM_START)
			memcpy(sim_memory_at(memory, address + image->offset, size), segment->bytes, size);
	}
}

int sim_memory_map(struct sim_memory *memory, const struct sim_chip *chip, const struct sim_vendor *vendor,
		   const struct sim_image *image, struct cyc_error *err)
{
	*memory = (struct sim_memory){ 0 };
	if (lay_out(memory, chip, image, err))
		return err->status;

	const bool has_rom = vendor->write_rom && !sim_memory_region(memory, 0, 1);

	if (has_rom && cover(memory, 0, SIM_ROM_SIZE, false, err))
		return err->status;
	for (struct sim_region *region = memory->regions; region < memory->regions + memory->count;
	     region++) {
		/* The decoder reads four bytes at the last halfword too. */
		if (!(region->bytes = malloc((size_t)region->size + 2)))
			return cyc_fail_memory(err);
		memset(region->bytes, 0xff, (size_t)region->size + 2);
	}
	if (has_rom)
		vendor->write_rom(sim_memory_at(memory, 0, SIM_ROM_SIZE));
	add_boot_alias(memory, chip, image);
	for (struct sim_region *region = memory->regions; region < memory->regions + memory->count; region++)
		if (!(region->decoded = calloc(region->size / 2, sizeof(*region->decoded))))
			return cyc_fail_memory(err);
	for (const struct sim_constant *word = chip->constants;
	     word < chip->constants + CYC_COUNT(chip->constants); word++)
		if (word->address && word->address < SIM_RAM_START)
			cyc_put_le32(sim_memory_at(memory, word->address, 4), word->value);
	return 0;
}

void sim_memory_power_on(struct sim_memory *memory, const struct sim_image *image)
{
	for (struct sim_region *region = memory->regions; region < memory->regions + memory->count; region++)
		if (region->writable)
			memset(region->bytes, 0xa5, region->size);
	load(memory, image);
}

void sim_memory_release(struct sim_memory *memory)
{
	for (struct sim_region *region = memory->regions; region < memory->regions + memory->count;
	     region++) {
		if (!region->is_alias)
			free(region->bytes);
		free(region->decoded);
	}
	memory->count = 0;
}
