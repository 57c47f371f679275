/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells a firmware ELF from the other files that a build leaves about, and finds its sections. */
#include "image/internal.h"

#include "base/bytes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SEGMENTS 1024
#define MAX_UNPACKED_MIB 1024

#define GIVE_THE_ELF "give the ELF file that the linker wrote (often .elf, .axf or .out)"
#define CUT_OFF "the ELF file is cut off or damaged; build or copy it again"

static bool starts_with(const uint8_t *bytes, size_t size, const char *start)
{
	return size >= strlen(start) && !memcmp(bytes, start, strlen(start));
}

static const char *other_format(const uint8_t *bytes, size_t size)
{
	if (size >= 9 && bytes[0] == ':' && isxdigit(bytes[1]) && isxdigit(bytes[8]))
		return "an Intel HEX file, which has no symbols";
	if (size >= 9 && bytes[0] == 'S' && isdigit(bytes[1]) && isxdigit(bytes[2]) && isxdigit(bytes[8]))
		return "an S-record file, which has no symbols";
	if (starts_with(bytes, size, "UF2\n"))
		return "a UF2 file, which has no symbols";
	if (starts_with(bytes, size, "!<arch>"))
		return "a library of object files";
	if (starts_with(bytes, size, "\x1f\x8b") || starts_with(bytes, size, "PK\3\4"))
		return "a compressed archive";
	if (starts_with(bytes, size, "version https://git-lfs"))
		return "a Git LFS pointer (git lfs pull fetches the file)";
	/* A vector table: an aligned stack pointer in RAM, then a Thumb address. */
	if (size >= 8 && bytes[0] % 4 == 0 && bytes[3] >= 0x10 && bytes[3] <= 0x3F && bytes[4] % 2 &&
	    !isprint(bytes[7]))
		return "a raw binary (.bin), which has no symbols";
	return NULL;
}

static const char *machine_name(uint16_t machine)
{
	switch (machine) {
	case EM_386:
		return "x86";
	case EM_X86_64:
		return "x86-64";
	case EM_AARCH64:
		return "64-bit Arm";
	case EM_RISCV:
		return "RISC-V";
	case EM_XTENSA:
		return "Xtensa";
	case EM_AVR:
		return "AVR";
	default:
		return "another kind of processor";
	}
}

int cyc_elf_check_start(const uint8_t *bytes, size_t size, struct cyc_error *err)
{
	if (size == 0)
		return cyc_fail(err, CYC_INVALID, "the file is empty; " GIVE_THE_ELF);
	if (!starts_with(bytes, size, ELFMAG)) {
		const char *format = other_format(bytes, size);

		return cyc_fail(err, CYC_INVALID, "not an ELF file%s%s; " GIVE_THE_ELF, format ? " but " : "",
				format ? format : "");
	}
	if (size < sizeof(Elf32_Ehdr))
		return cyc_fail(err, CYC_INVALID, CUT_OFF);
	if (bytes[EI_DATA] != ELFDATA2LSB)
		return cyc_fail(err, CYC_INVALID,
				"a big-endian ELF; only little-endian Cortex-M firmware works");

	const uint16_t machine = cyc_get_le16(bytes + offsetof(Elf32_Ehdr, e_machine));
	const uint16_t type = cyc_get_le16(bytes + offsetof(Elf32_Ehdr, e_type));

	if (machine != EM_ARM || bytes[EI_CLASS] != ELFCLASS32)
		return cyc_fail(err, CYC_INVALID,
				"an ELF for %s, not for a Cortex-M; give the firmware's ELF",
				machine_name(machine));
	if (type != ET_EXEC && type != ET_DYN)
		return cyc_fail(err, CYC_INVALID, "%s, not a linked program; " GIVE_THE_ELF,
				type == ET_REL ? "an object file" : "a core dump");
	/* A count that does not fit the header is 0 there. */
	if (cyc_get_le16(bytes + offsetof(Elf32_Ehdr, e_phnum)) > MAX_SEGMENTS ||
	    (!cyc_get_le16(bytes + offsetof(Elf32_Ehdr, e_shnum)) &&
	     cyc_get_le32(bytes + offsetof(Elf32_Ehdr, e_shoff))))
		return cyc_fail(err, CYC_INVALID,
				"the ELF passes the limit of %d segments or %d sections, or is damaged",
				MAX_SEGMENTS, SHN_LORESERVE - 1);
	return 0;
}

static bool fits(const struct cyc_image *image, uint64_t offset, uint64_t size)
{
	return offset <= image->info.size && size <= image->info.size - offset;
}

/* Whether the section is stored at another address than it runs at. */
static bool is_copied(Elf *elf, const GElf_Shdr *section)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && section->sh_offset - segment.p_offset < segment.p_filesz)
			return segment.p_paddr + (section->sh_offset - segment.p_offset) != section->sh_addr;
	return false;
}

static int add_section(struct cyc_image *image, Elf *elf, const GElf_Shdr *header, struct cyc_error *err)
{
	struct cyc_section *section = cyc_array_push(&image->sections);

	if (!section)
		return cyc_fail_memory(err);
	section->copied = is_copied(elf, header);
	section->link_address = (uint32_t)header->sh_addr;
	section->address = section->link_address + (section->copied ? 0 : image->info.offset);
	section->size = (uint32_t)header->sh_size;
	section->bytes = image->file + header->sh_offset;
	section->executable = header->sh_flags & SHF_EXECINSTR;
	if (section->size > UINT32_MAX - section->address)
		return cyc_fail(err, CYC_INVALID, "a section at 0x%08x passes the end of the address space%s",
				section->address, image->info.offset ? "; check --offset" : "");
	return 0;
}

static void note_debug_section(struct cyc_image *image, const char *name)
{
	if (!name || name[0] != '.')
		return;
	name += name[1] == 'z' ? 2 : 1;
	image->info.has_lines |= !strcmp(name, "debug_line");
	image->info.has_frames |= !strcmp(name, "debug_frame");
}

static int compare_sections(const void *left, const void *right)
{
	const struct cyc_section *a = left, *b = right;

	return a->address != b->address ? CYC_COMPARE(a->address, b->address) : CYC_COMPARE(a->size, b->size);
}

/* What a compressed section, in ELF's form or in GNU's older one, says it holds; 0 for any other. */
static uint64_t unpacked_size(const struct cyc_image *image, const GElf_Shdr *header)
{
	uint64_t size = 0;

	if (header->sh_type == SHT_NOBITS || header->sh_flags & SHF_ALLOC ||
	    header->sh_size < sizeof(Elf32_Chdr) || !fits(image, header->sh_offset, header->sh_size))
		return 0;

	const uint8_t *bytes = image->file + header->sh_offset;

	if (header->sh_flags & SHF_COMPRESSED)
		return cyc_get_le32(bytes + offsetof(Elf32_Chdr, ch_size));
	for (size_t i = 4; i < 12 && !memcmp(bytes, "ZLIB", 4); i++)
		size = size << 8 | bytes[i];
	return CYC_MIN(size, UINT32_MAX);
}

/* Before any name is looked at, since libelf unpacks even a table of strings unasked. */
static int check_unpacked_size(const struct cyc_image *image, Elf *elf, struct cyc_error *err)
{
	const uint32_t limit_mib = image->limit_mib ? image->limit_mib : MAX_UNPACKED_MIB;
	uint64_t size = image->limit_mib ? image->info.size : 0;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);)
		size += unpacked_size(image, &header);
	if (size > (uint64_t)limit_mib << 20)
		return cyc_fail(err, CYC_INVALID,
				"its compressed sections unpack to more than the limit of %u MiB; leave them "
				"out with strip --strip-debug",
				limit_mib);
	return 0;
}

static int read_sections(struct cyc_image *image, Elf *elf, struct cyc_error *err)
{
	Elf_Scn *symbols = NULL;
	size_t names = 0;
	bool has_code = false;

	if (check_unpacked_size(image, elf, err))
		return CYC_INVALID;
	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header))
			return cyc_fail(err, CYC_INVALID, CUT_OFF);
		if (header.sh_type == SHT_NOBITS || header.sh_type == SHT_NULL || !header.sh_size)
			continue;
		if (!fits(image, header.sh_offset, header.sh_size))
			return cyc_fail(err, CYC_INVALID, CUT_OFF);
		if (header.sh_type == SHT_SYMTAB)
			symbols = section;
		note_debug_section(image, elf_strptr(elf, names, header.sh_name));
		if (!(header.sh_flags & SHF_ALLOC))
			continue;
		if (add_section(image, elf, &header, err))
			return err->status;
		has_code |= (header.sh_flags & SHF_EXECINSTR) != 0;
	}
	if (!symbols)
		return cyc_fail(err, CYC_INVALID,
				"the ELF is stripped: it has no symbols; give the one from before strip, or "
				"link without -s");
	if (!has_code)
		return cyc_fail(err, CYC_INVALID,
				"the ELF holds no code (is it a separate debug file?); " GIVE_THE_ELF);
	cyc_sort(&image->sections, compare_sections);
	return cyc_symbols_read(image, elf, symbols, err);
}

int cyc_elf_read(struct cyc_image *image, struct cyc_error *err)
{
	Elf32_Ehdr header;

	if (cyc_elf_check_start(image->file, image->info.size, err))
		return CYC_INVALID;
	if (image->info.offset % 2)
		return cyc_fail(err, CYC_INVALID, "--offset is odd, but instructions lie at even addresses");
	elf_version(EV_CURRENT);

	Elf *elf = elf_memory((char *)image->file, image->info.size);
	const Elf32_Ehdr *parsed = elf ? elf32_getehdr(elf) : NULL;
	int status;

	if (parsed)
		header = *parsed;
	/* libelf takes a file that lacks its section table for one that has no sections. */
	if (!parsed || !fits(image, header.e_shoff, (uint64_t)header.e_shnum * sizeof(Elf32_Shdr)))
		status = cyc_fail(err, CYC_INVALID, CUT_OFF);
	else
		status = read_sections(image, elf, err);
	elf_end(elf);
	return status;
}
