/* SPDX-License-Identifier: GPL-2.0-or-later */
/* -Wl,--defsym= moves the image (flash_origin) or the functions that run from RAM (ramfunc_origin). */
ENTRY(Reset_Handler)

MEMORY
{
	FLASH (rx) : ORIGIN = DEFINED(flash_origin) ? flash_origin : 0x08000000, LENGTH = 1M
	CODE_RAM (rwx) : ORIGIN = DEFINED(ramfunc_origin) ? ramfunc_origin : 0x20000000, LENGTH = 1K
	RAM (rw) : ORIGIN = 0x20000400, LENGTH = 127K
}

SECTIONS
{
	.isr_vector : { KEEP(*(.isr_vector)) } >FLASH
	.text : { *(.text .text.*) . = ALIGN(4); } >FLASH
	.rodata : { *(.rodata .rodata.*) . = ALIGN(4); } >FLASH
	.ARM.extab : { *(.ARM.extab*) } >FLASH
	.ARM.exidx : { __exidx_start = .; *(.ARM.exidx*) __exidx_end = .; } >FLASH
	.init_array : ALIGN(4) {
		init_array_start = .;
		KEEP(*(SORT(.init_array.*) .init_array))
		init_array_end = .;
	} >FLASH

	.ramfunc : ALIGN(4) { *(.ramfunc .ramfunc.*) . = ALIGN(4); } >CODE_RAM AT>FLASH
	ramfunc_start = ADDR(.ramfunc);
	ramfunc_end = ADDR(.ramfunc) + SIZEOF(.ramfunc);
	ramfunc_load = LOADADDR(.ramfunc);

	.data : ALIGN(4) { data_start = .; *(.data .data.*) . = ALIGN(4); data_end = .; } >RAM AT>FLASH
	data_load = LOADADDR(.data);

	.bss (NOLOAD) : ALIGN(4) { bss_start = .; *(.bss .bss.* COMMON) . = ALIGN(4); bss_end = .; } >RAM AT>RAM
	.heap_and_stack (NOLOAD) : ALIGN(8) { end = .; . += 16K; stack_top = .; } >RAM AT>RAM
}
