"""Links one object file into the shared object that ROCm loads. No small wheel has lld, and a kernel needs little."""

from __future__ import annotations

import struct
from dataclasses import astuple, dataclass, replace

from tilec.errors import InternalError

_HEADER, _SEGMENT, _SECTION = (
    struct.Struct("<16sHHIQQQIHHHHHH"),
    struct.Struct("<IIQQQQQQ"),
    struct.Struct("<IIQQQQIIQQ"),
)
_SYMBOL, _RELOCATION = struct.Struct("<IBBHQQ"), struct.Struct("<QIIq")
_SYMTAB, _STRTAB, _RELA, _HASH, _DYNAMIC, _DYNSYM = 2, 3, 4, 5, 6, 11
_WRITABLE, _ALLOCATED = 1, 2
_SHARED_OBJECT, _REL64, _PAGE = 3, 5, 4096
_KEPT = (".note", ".rodata", ".text")
_ORDER = ("", ".note", ".dynsym", ".hash", ".dynstr", ".rodata", ".text", ".dynamic", ".symtab", ".shstrtab", ".strtab")


@dataclass
class Section:
    """The fields of a section header."""

    name: int = 0
    type: int = 0
    flags: int = 0
    address: int = 0
    offset: int = 0
    size: int = 0
    link: int = 0
    info: int = 0
    alignment: int = 1
    entry_size: int = 0


def _string(table: bytes, at: int) -> str:
    return table[at : table.index(0, at)].decode()


def read_sections(image: bytes) -> dict[str, tuple[Section, bytes]]:
    """Each section's header and contents, by name and in order."""
    header = _HEADER.unpack_from(image)
    sections = [Section(*_SECTION.unpack_from(image, header[6] + i * _SECTION.size)) for i in range(header[12])]
    contents = [image[section.offset : section.offset + section.size] for section in sections]
    return {_string(contents[header[13]], each.name): (each, data) for each, data in zip(sections, contents)}


def _strings(names: list[str]) -> tuple[bytes, dict[str, int]]:
    table, offsets = b"\0", {"": 0}
    for name in filter(None, names):
        offsets[name] = len(table)
        table += name.encode() + b"\0"
    return table, offsets


def link(image: bytes) -> bytes:
    source = read_sections(image)
    names, symbols = list(source), list(_SYMBOL.iter_unpack(source[".symtab"][1]))
    for name, (section, _) in source.items():
        if section.flags & _ALLOCATED and name not in (*_KEPT, ".eh_frame"):
            raise InternalError(f"the linker cannot place the section {name}")
    exported = {_string(source[".strtab"][1], symbol[0]): symbol for symbol in symbols if symbol[1] >> 4}
    for name, symbol in exported.items():
        if not 0 < symbol[3] < len(names) or names[symbol[3]] not in _KEPT:
            raise InternalError(f"the linker cannot resolve the symbol {name}")
    strings, string_at = _strings(list(exported))
    section_names, name_at = _strings(list(_ORDER))
    count, index = len(exported) + 1, _ORDER.index

    sections = {name: replace(source[name][0]) for name in _KEPT} | {
        "": Section(alignment=0),
        ".dynsym": Section(0, _DYNSYM, _ALLOCATED, 0, 0, count * _SYMBOL.size, index(".dynstr"), 1, 8, _SYMBOL.size),
        ".hash": Section(0, _HASH, _ALLOCATED, 0, 0, 4 * (3 + count), index(".dynsym"), 0, 4, 4),
        ".dynstr": Section(0, _STRTAB, _ALLOCATED, size=len(strings)),
        ".dynamic": Section(0, _DYNAMIC, _ALLOCATED | _WRITABLE, 0, 0, 6 * 16, index(".dynstr"), 0, 8, 16),
        ".symtab": Section(0, _SYMTAB, 0, 0, 0, count * _SYMBOL.size, index(".strtab"), 1, 8, _SYMBOL.size),
        ".shstrtab": Section(0, _STRTAB, size=len(section_names)),
        ".strtab": Section(0, _STRTAB, size=len(strings)),
    }
    end, pages = _HEADER.size + 6 * _SEGMENT.size, 0
    for name in _ORDER[1:]:
        section = sections[name]
        pages += name in (".text", ".dynamic")  # each segment has pages of its own
        section.name, section.offset = name_at[name], end + -end % section.alignment
        section.address = section.offset + pages * _PAGE if section.flags & _ALLOCATED else 0
        end = section.offset + section.size

    def address(symbol: tuple[int, ...]) -> int:
        return sections[names[symbol[3]]].address + symbol[4]

    contents = {name: bytearray(source[name][1]) for name in _KEPT}
    for section, entries in source.values():
        if section.type == _RELA and (name := names[section.info]) in _KEPT:
            for at, kind, symbol, addend in _RELOCATION.iter_unpack(entries):
                if kind != _REL64 or names[symbols[symbol][3]] not in _KEPT:
                    raise InternalError(f"the linker cannot apply a relocation of type {kind} in {name}")
                struct.pack_into(
                    "<q", contents[name], at, address(symbols[symbol]) + addend - sections[name].address - at
                )

    table = bytes(_SYMBOL.size) + b"".join(
        _SYMBOL.pack(string_at[name], symbol[1], symbol[2], index(names[symbol[3]]), address(symbol), symbol[5])
        for name, symbol in exported.items()
    )
    at = {name: section.address for name, section in sections.items()}
    dynamic = 6, at[".dynsym"], 11, _SYMBOL.size, 5, at[".dynstr"], 10, len(strings), 4, at[".hash"], 0, 0
    made = {
        ".hash": struct.pack(f"<{3 + count}I", 1, count, count - 1, 0, *range(count - 1)),  # one bucket, one chain
        ".dynamic": struct.pack("<12Q", *dynamic),
        **{".dynsym": table, ".symtab": table, ".dynstr": strings, ".strtab": strings, ".shstrtab": section_names},
    }
    linked = bytearray(end + -end % 8)
    for name, data in (*contents.items(), *made.items()):
        linked[sections[name].offset : sections[name].offset + len(data)] = data
    header = list(_HEADER.unpack_from(image))
    header[1], header[5], header[6] = _SHARED_OBJECT, _HEADER.size, len(linked)
    header[9:] = _SEGMENT.size, 6, _SECTION.size, len(_ORDER), index(".shstrtab")
    start = _HEADER.pack(*header) + _segments(sections)
    return start + linked[len(start) :] + b"".join(_SECTION.pack(*astuple(sections[name])) for name in _ORDER)


def _segments(sections: dict[str, Section]) -> bytes:
    """The six program headers: themselves, three to load, the dynamic section and the note."""
    headers = Section(address=_HEADER.size, offset=_HEADER.size, size=6 * _SEGMENT.size)
    read_only = Section(size=sections[".rodata"].offset + sections[".rodata"].size)
    segments = [  # type, permissions, extent, alignment
        (6, 4, headers, 8),
        (1, 4, read_only, _PAGE),
        (1, 5, sections[".text"], _PAGE),
        (1, 6, sections[".dynamic"], _PAGE),
        (2, 6, sections[".dynamic"], 8),
        (4, 4, sections[".note"], 4),
    ]
    return b"".join(
        _SEGMENT.pack(kind, flags, part.offset, part.address, part.address, part.size, part.size, alignment)
        for kind, flags, part, alignment in segments
    )
