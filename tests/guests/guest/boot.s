# The tenant's boot sector: load the rest of the program, and call its main() in 32-bit mode.
    .code16
    .globl start
start:
    xor %ax, %ax
    mov %ax, %ds
    mov $rest, %si
    mov $0x42, %ah              # read from the drive that the BIOS left in %dl
    int $0x13
    cli
    lgdt segments_pointer
    mov $1, %eax
    mov %eax, %cr0
    ljmp $8, $flat

    .code32
flat:
    mov $16, %eax
    mov %eax, %ds
    mov %eax, %es
    mov %eax, %ss
    mov $0x80000, %esp
    call main

    .globl wake_up
wake_up:                        # the handler of every interrupt
    iret

rest:                           # 32 sectors from the second on, to just after this one
    .word 16, 32, 0x7e00, 0
    .quad 1
segments:                       # none, code and data
    .quad 0, 0x00cf9a000000ffff, 0x00cf92000000ffff
segments_pointer:
    .word 23
    .long segments

    .org 446                    # Nova refuses an image that has the signature and no partition
    .byte 0x80, 0, 2, 0, 0x83, 0, 2, 0
    .long 1, 32
    .org 510
    .word 0xaa55
