package tadpole;

import static org.junit.jupiter.api.Assertions.*;
import static tadpole.Checks.*;

import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class BitSetTest extends Scoped {
  private static BitSet bits(int... positions) {
    BitSet set = new BitSet();
    for (int position : positions) set.set(position);
    return set;
  }

  private static Tensor ints(int... values) {
    return Tensor.of(values);
  }

  @Test
  void aSetMayEndLongBeforeTheValues() {
    Tensor x = counting(1000);
    assertTensor(ints(1, 3), Ops.booleanMask(x, bits(1, 3)));
    assertTensor(ints(), Ops.booleanMask(x, new BitSet()));
    assertTensor(ints(-1, 1, -1), Ops.where(bits(1), x, -1).narrow(0, 0, 3));
    assertTensor(ints(-1), Ops.where(bits(1), x, -1).narrow(0, 999, 1));
    assertTensor(longs(3, 1, -1), Ops.topK(x, new Ops.TopKOptions().k(3).mask(bits(1, 3))).indices());
    assertTensor(ints(1, 3), Op.find("boolean_mask").run(List.of(x), Map.of("mask", bits(1, 3))).get(0));
  }

  @Test
  void aSetMayEndLongAfterThem() {
    assertTensor(ints(2), Ops.booleanMask(counting(3), bits(2, 3, 5000)));
  }

  @Test
  void anOffsetMayLiePastTheSet() {
    Ops.BooleanMaskOptions columns = new Ops.BooleanMaskOptions().axis(1);
    assertTensor(ints(1, 4).reshape(2, 1),
                 Ops.booleanMask(counting(2, 3), bits(0, 64), columns.bitOffset(63)));
    assertEquals(0, Ops.booleanMask(counting(2, 3), bits(0), columns.bitOffset(700)).size());
    assertInvalid("bit_offset is -1", () -> Ops.booleanMask(counting(2, 3), bits(0), columns.bitOffset(-1)));
  }

  @Test
  void nonzeroTakesTheWholeSetUnlessGivenALength() {
    assertTensor(longs(2, 70).reshape(2, 1), Ops.nonzero(bits(2, 70)));
    assertTensor(longs(2).reshape(1, 1), Ops.nonzero(bits(2, 70), new Ops.NonzeroOptions().length(70)));
    assertTensor(longs(2).reshape(1, 1), Ops.nonzero(bits(2), new Ops.NonzeroOptions().length(9000)));
    assertTensor(longs(67).reshape(1, 1), Ops.nonzero(bits(2, 70), new Ops.NonzeroOptions().bitOffset(3)));
  }

  @Test
  void optionsKeepTheSetAsItWas() {
    BitSet set = bits(0);
    Ops.TopKOptions options = new Ops.TopKOptions().mask(set);
    set.set(2);
    assertTensor(longs(0), Ops.topK(counting(3), options).indices());
    assertTensor(longs(1), Ops.topK(counting(3), options.mask(mask("010"))).indices());
  }

  @Test
  void aCallHoldsOnlyItsResult() {
    Tensor x = counting(100_000);
    long before = Tadpole.nativeBytes();
    Ops.booleanMask(x, bits(7)).close();
    Op.find("where").runInto(List.of(x), List.of(), Map.of("cond", bits(7), "x", x, "y", ints(0)));
    assertEquals(7, x.getLong(7));
    assertEquals(0, x.getLong(8));
    assertTrue(Tadpole.nativeBytes() - before < 1000);
  }

  @Test
  void misuseIsRefused() {
    Tensor x = counting(3);
    Ops.WhereOptions options = new Ops.WhereOptions();
    assertThrows(NullPointerException.class, () -> Ops.where(null, x, x));
    assertThrows(NullPointerException.class, () -> Ops.where((BitSet) null, x, x));
    assertThrows(NullPointerException.class, () -> Ops.where(bits(0), null, x));
    assertInvalid("2 options", () -> Ops.where(bits(0), x, x, options, options));
    assertInvalid("'indices' is a BitSet",
                  () -> Op.find("gather").run(List.of(x), Map.of("indices", bits(0))));
  }
}
