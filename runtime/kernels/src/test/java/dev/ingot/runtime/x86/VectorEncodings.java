package dev.ingot.runtime.x86;

import static dev.ingot.runtime.x86.X86Assembler.Width.MASKED_ZMM;
import static dev.ingot.runtime.x86.X86Assembler.Width.XMM;
import static dev.ingot.runtime.x86.X86Assembler.Width.YMM;
import static dev.ingot.runtime.x86.X86Assembler.Width.ZMM;
import static dev.ingot.runtime.x86.X86Registers.R12;
import static dev.ingot.runtime.x86.X86Registers.R13;
import static dev.ingot.runtime.x86.X86Registers.R8;
import static dev.ingot.runtime.x86.X86Registers.RAX;
import static dev.ingot.runtime.x86.X86Registers.RDI;
import static dev.ingot.runtime.x86.X86Registers.RSI;
import static dev.ingot.runtime.x86.X86Registers.RSP;

import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.x86.X86Assembler.Width;
import dev.ingot.runtime.x86.X86AssemblerTest.Case;
import java.util.List;

/** The vector instructions of {@link X86AssemblerTest}. */
final class VectorEncodings {
  private VectorEncodings() {}

  private static Case vector(
      String text, String bytes, VectorOpcode op, Width width, int first, int middle, Place last) {
    return vector(text, bytes, op, width, first, middle, last, X86Assembler.NO_IMMEDIATE);
  }

  private static Case vector(
      String text,
      String bytes,
      VectorOpcode op,
      Width width,
      int first,
      int middle,
      Place last,
      int immediate) {
    return new Case(
        text,
        bytes,
        out -> out.emit(op, width, new Vector(first), new Vector(middle), last, immediate));
  }

  static final List<Case> ALL =
      List.of(
          vector(
              "vmovups zmm17, [rsi+128]",
              "62e17c48104e02",
              VectorOpcode.LOAD,
              ZMM,
              17,
              0,
              RSI.at(128)),
          vector(
              "vmovups zmm1, [rsp+68]",
              "62f17c48108c2444000000",
              VectorOpcode.LOAD,
              ZMM,
              1,
              0,
              RSP.at(68)),
          vector(
              "vmovups zmm8, [r12-8192]",
              "62517c4810442480",
              VectorOpcode.LOAD,
              ZMM,
              8,
              0,
              R12.at(-8192)),
          vector(
              "vmovups zmm8, [r13+8192]",
              "62517c48108500200000",
              VectorOpcode.LOAD,
              ZMM,
              8,
              0,
              R13.at(8192)),
          vector(
              "vmovups [rax+64]{k1}, zmm27",
              "62617c49115801",
              VectorOpcode.STORE,
              MASKED_ZMM,
              27,
              0,
              RAX.at(64)),
          vector(
              "vmovups [r8+128], ymm15",
              "c4417c11b880000000",
              VectorOpcode.STORE,
              YMM,
              15,
              0,
              R8.at(128)),
          vector(
              "vmovss xmm9, [rsi+4]",
              "c4617a104e04",
              VectorOpcode.LOAD_FLOAT,
              XMM,
              9,
              0,
              RSI.at(4)),
          vector(
              "vmovss [rdi-4], xmm2",
              "c4e17a1157fc",
              VectorOpcode.STORE_FLOAT,
              XMM,
              2,
              0,
              RDI.at(-4)),
          vector(
              "vbroadcastss zmm31, [rsi+508]",
              "62627d48187e7f",
              VectorOpcode.BROADCAST,
              ZMM,
              31,
              0,
              RSI.at(508)),
          vector(
              "vbroadcastss ymm15, [rsi+508]",
              "c4627d18befc010000",
              VectorOpcode.BROADCAST,
              YMM,
              15,
              0,
              RSI.at(508)),
          vector(
              "vfmadd231ps zmm13, zmm30, [rsi+8]{1to16}",
              "62720d50b86e02",
              VectorOpcode.ADD_PRODUCT,
              Width.BROADCAST_ZMM,
              13,
              30,
              RSI.at(8)),
          vector(
              "vaddps zmm3, zmm18, zmm25",
              "62916c4058d9",
              VectorOpcode.ADD,
              ZMM,
              3,
              18,
              new Vector(25)),
          vector(
              "vsubps ymm10, ymm7, ymm4",
              "c461445cd4",
              VectorOpcode.SUB,
              YMM,
              10,
              7,
              new Vector(4)),
          vector(
              "vmulps zmm17, zmm28, zmm15",
              "62c11c4059cf",
              VectorOpcode.MUL,
              ZMM,
              17,
              28,
              new Vector(15)),
          vector(
              "vdivps ymm8, ymm1, ymm10",
              "c441745ec2",
              VectorOpcode.DIV,
              YMM,
              8,
              1,
              new Vector(10)),
          vector(
              "vminps zmm31, zmm6, zmm5",
              "62614c485dfd",
              VectorOpcode.MIN,
              ZMM,
              31,
              6,
              new Vector(5)),
          vector(
              "vmaxps ymm6, ymm11, ymm0",
              "c4e1245ff0",
              VectorOpcode.MAX,
              YMM,
              6,
              11,
              new Vector(0)),
          vector(
              "vandps zmm13, zmm16, zmm27",
              "62117c4054eb",
              VectorOpcode.AND,
              ZMM,
              13,
              16,
              new Vector(27)),
          vector("vorps ymm4, ymm5, ymm6", "c4e15456e6", VectorOpcode.OR, YMM, 4, 5, new Vector(6)),
          vector(
              "vxorps zmm27, zmm26, zmm17",
              "62212c4057d9",
              VectorOpcode.XOR,
              ZMM,
              27,
              26,
              new Vector(17)),
          vector(
              "vfnmadd231ps ymm2, ymm15, ymm12",
              "c4c205bcd4",
              VectorOpcode.SUB_PRODUCT,
              YMM,
              2,
              15,
              new Vector(12)),
          vector(
              "vfmadd213ps zmm9, zmm4, zmm7",
              "62725d48a8cf",
              VectorOpcode.MUL_THEN_ADD,
              ZMM,
              9,
              4,
              new Vector(7)),
          vector(
              "vunpcklps ymm0, ymm9, ymm2",
              "c4e13414c2",
              VectorOpcode.INTERLEAVE_LOW,
              YMM,
              0,
              9,
              new Vector(2)),
          vector(
              "vunpckhps zmm23, zmm14, zmm29",
              "62810c4815fd",
              VectorOpcode.INTERLEAVE_HIGH,
              ZMM,
              23,
              14,
              new Vector(29)),
          vector(
              "vsqrtps zmm4, zmm20", "62b17c4851e4", VectorOpcode.SQRT, ZMM, 4, 0, new Vector(20)),
          vector(
              "vroundps ymm3, ymm11, 9",
              "c4c37d08db09",
              VectorOpcode.ROUND,
              YMM,
              3,
              0,
              new Vector(11),
              9),
          vector(
              "vrndscaleps zmm3, zmm11, 8",
              "62d37d4808db08",
              VectorOpcode.ROUND,
              ZMM,
              3,
              0,
              new Vector(11),
              8),
          vector(
              "vpslld zmm31, zmm31, 23",
              "6291054072f717",
              VectorOpcode.SHIFT,
              ZMM,
              6,
              31,
              new Vector(31),
              23),
          vector(
              "vpaddd zmm29, zmm29, [rsi+64]",
              "62611540fe6e01",
              VectorOpcode.ADD_INTS,
              ZMM,
              29,
              29,
              RSI.at(64)),
          vector(
              "vpaddd ymm13, ymm13, ymm2",
              "c46115feea",
              VectorOpcode.ADD_INTS,
              YMM,
              13,
              13,
              new Vector(2)),
          vector(
              "vcvtdq2ps ymm1, ymm9",
              "c4c17c5bc9",
              VectorOpcode.FROM_INTS,
              YMM,
              1,
              0,
              new Vector(9)),
          vector(
              "vcvtps2dq zmm24, zmm2",
              "62617d485bc2",
              VectorOpcode.TO_INTS,
              ZMM,
              24,
              0,
              new Vector(2)),
          vector(
              "vpmovzxbd zmm1, [rsi+32]",
              "62f27d48314e02",
              VectorOpcode.LOAD_UNSIGNED_BYTES,
              ZMM,
              1,
              0,
              RSI.at(32)),
          vector(
              "vpmovsxbd ymm1, [rsi+8]",
              "c4e27d214e08",
              VectorOpcode.LOAD_SIGNED_BYTES,
              YMM,
              1,
              0,
              RSI.at(8)),
          vector(
              "vpmovdb [rax+48]{k1}, zmm19",
              "62e27e49315803",
              VectorOpcode.STORE_BYTES,
              MASKED_ZMM,
              19,
              0,
              RAX.at(48)),
          vector(
              "vmaskmovps [rax+32], ymm15, ymm4",
              "c4e2052e6020",
              VectorOpcode.STORE_SELECTED,
              YMM,
              4,
              15,
              RAX.at(32)),
          vector(
              "vmovq [rax+8], xmm10",
              "c46179d65008",
              VectorOpcode.STORE_LONG,
              XMM,
              10,
              0,
              RAX.at(8)),
          vector(
              "vpextrb [rax+3], xmm10, 3",
              "c4637914500303",
              VectorOpcode.STORE_BYTE,
              XMM,
              10,
              0,
              RAX.at(3),
              3),
          vector(
              "vpackssdw xmm1, xmm1, xmm15",
              "c4c1716bcf",
              VectorOpcode.PACK_INTS,
              XMM,
              1,
              1,
              new Vector(15)),
          vector(
              "vpacksswb xmm9, xmm9, xmm9",
              "c4413163c9",
              VectorOpcode.PACK_SIGNED_SHORTS,
              XMM,
              9,
              9,
              new Vector(9)),
          vector(
              "vpackuswb xmm2, xmm2, xmm2",
              "c4e16967d2",
              VectorOpcode.PACK_UNSIGNED_SHORTS,
              XMM,
              2,
              2,
              new Vector(2)),
          vector(
              "vshufps zmm29, zmm4, zmm4, 177",
              "62615c48c6ecb1",
              VectorOpcode.SHUFFLE,
              ZMM,
              29,
              4,
              new Vector(4),
              177),
          vector(
              "vinsertf128 ymm2, ymm2, [rsi+16], 1",
              "c4e36d18561001",
              VectorOpcode.INSERT_HALF,
              YMM,
              2,
              2,
              RSI.at(16),
              1),
          vector(
              "vextractf128 xmm15, ymm3, 1",
              "c4c37d19df01",
              VectorOpcode.EXTRACT_HALF,
              YMM,
              3,
              0,
              new Vector(15),
              1),
          vector(
              "vperm2f128 ymm13, ymm4, ymm4, 1",
              "c4635d06ec01",
              VectorOpcode.SHUFFLE_HALVES,
              YMM,
              13,
              4,
              new Vector(4),
              1),
          vector(
              "vshuff32x4 zmm29, zmm4, zmm4, 78",
              "62635d4823ec4e",
              VectorOpcode.SHUFFLE_QUARTERS,
              ZMM,
              29,
              4,
              new Vector(4),
              78),
          vector(
              "kmovw k1, [rax+2]", "c4e178904802", VectorOpcode.LOAD_MASK, XMM, 1, 0, RAX.at(2)));
}
