package dev.sluice;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.type.ElementType;
import dev.sluice.type.Struct;
import java.io.InputStream;
import java.util.Map;
import net.bytebuddy.dynamic.loading.ByteArrayClassLoader;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.RecordComponentVisitor;
import org.junit.jupiter.api.Test;

/** Kotlin writes a record whose annotations are on its fields, and not on its components. */
class KotlinRecordTest {
  /** The record as Java writes it. */
  record Body(
      @Struct.As("uchar") byte kind,
      @Struct.Packed @Struct.As("float3") float[] at,
      @Struct.Aligned(64) @Struct.Length(2) int[] ids) {}

  @Test
  void annotationsOnFieldsShapeTheStruct() throws Exception {
    ClassWriter writer = new ClassWriter(0);
    try (InputStream in = Body.class.getResourceAsStream("KotlinRecordTest$Body.class")) {
      new ClassReader(in.readAllBytes())
          .accept(
              new ClassVisitor(Opcodes.ASM9, writer) {
                @Override
                public RecordComponentVisitor visitRecordComponent(
                    String name, String type, String signature) {
                  super.visitRecordComponent(name, type, signature).visitEnd();
                  return null;
                }

                @Override
                public void visitInnerClass(String name, String outer, String inner, int access) {}
              },
              0);
    }
    Class<? extends Record> body =
        new ByteArrayClassLoader.ChildFirst(
                getClass().getClassLoader(), Map.of(Body.class.getName(), writer.toByteArray()))
            .loadClass(Body.class.getName())
            .asSubclass(Record.class);
    assertThat(body.getRecordComponents()[0].getAnnotations()).isEmpty();
    assertThat(ElementType.of(body).fields())
        .map(field -> field + " at " + field.offset())
        .containsExactly("uchar kind at 0", "float3 at at 1", "int ids[2] at 64");
  }
}
