package cachetest.agent;

import cachetest.Pauses;
import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import java.util.HashSet;
import java.util.Set;
import jdk.internal.org.objectweb.asm.ClassReader;
import jdk.internal.org.objectweb.asm.ClassVisitor;
import jdk.internal.org.objectweb.asm.ClassWriter;
import jdk.internal.org.objectweb.asm.FieldVisitor;
import jdk.internal.org.objectweb.asm.MethodVisitor;
import jdk.internal.org.objectweb.asm.Opcodes;
import jdk.internal.org.objectweb.asm.Type;

/**
 * Puts a point before each lock, call and field access of the store's, as its classes are loaded.
 * A class from a jar gets points only where it synchronizes or uses a map.
 */
final class Points implements ClassFileTransformer, Opcodes {
  private static final String PAUSES = "cachetest/Pauses";
  private static final Set<String> LOCKS =
      Set.of("lock", "lockInterruptibly", "tryLock", "acquire");
  private static final Set<String> MAPS = Set.of("java/util/Map", "java/util/HashMap",
      "java/util/LinkedHashMap", "java/util/NavigableMap", "java/util/TreeMap");
  private static final Set<String> MAP_READS = Set.of("get", "getOrDefault", "containsKey");
  private static final Set<String> MAP_WRITES =
      Set.of("put", "putIfAbsent", "remove", "compute", "computeIfAbsent", "clear");

  /** By the number of arguments, what brings a copy of the receiver to the top of the stack. */
  private static final int[][] COPY_RECEIVER = {{DUP}, {DUP2, POP}, {DUP2_X1, POP2, DUP_X2}};

  @Override
  public byte[] transform(ClassLoader loader, String name, Class<?> redefined,
      ProtectionDomain domain, byte[] bytes) {
    if (loader != Points.class.getClassLoader() || name.startsWith("cachetest/")) {
      return null;
    }
    ClassReader reader = new ClassReader(bytes);
    ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
    boolean isLibrary = domain.getCodeSource().getLocation().getPath().endsWith(".jar");
    reader.accept(new ClassPoints(writer, name, isLibrary), 0);
    return writer.toByteArray();
  }

  private static final class ClassPoints extends ClassVisitor {
    private final String className;
    private final boolean isLibrary;
    private final Set<String> finalFields = new HashSet<>();

    ClassPoints(ClassVisitor next, String className, boolean isLibrary) {
      super(ASM7, next);
      this.className = className;
      this.isLibrary = isLibrary;
    }

    @Override
    public FieldVisitor visitField(
        int access, String name, String descriptor, String signature, Object value) {
      if ((access & ACC_FINAL) != 0) {
        finalFields.add(name);
      }
      return super.visitField(access, name, descriptor, signature, value);
    }

    @Override
    public MethodVisitor visitMethod(
        int access, String name, String descriptor, String signature, String[] exceptions) {
      MethodVisitor next = super.visitMethod(access, name, descriptor, signature, exceptions);
      return name.startsWith("<") ? next : new MethodPoints(next);
    }

    private final class MethodPoints extends MethodVisitor {
      MethodPoints(MethodVisitor next) {
        super(ASM7, next);
      }

      private void point(String name) {
        mv.visitLdcInsn(name);
        mv.visitMethodInsn(INVOKESTATIC, PAUSES, "at", "(Ljava/lang/String;)V", false);
      }

      private void pointAtMap(int arguments, boolean writes) {
        for (int opcode : COPY_RECEIVER[arguments]) {
          mv.visitInsn(opcode);
        }
        mv.visitInsn(writes ? ICONST_1 : ICONST_0);
        mv.visitMethodInsn(INVOKESTATIC, PAUSES, "atMap", "(Ljava/lang/Object;Z)V", false);
      }

      @Override
      public void visitInsn(int opcode) {
        if (opcode == MONITORENTER) {
          point("lock");
        }
        super.visitInsn(opcode);
      }

      @Override
      public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
        if (!isLibrary && !(owner.equals(className) && finalFields.contains(name))) {
          point("field");
        }
        super.visitFieldInsn(opcode, owner, name, descriptor);
      }

      @Override
      public void visitMethodInsn(
          int opcode, String owner, String name, String descriptor, boolean isInterface) {
        boolean isOnValues = owner.startsWith("java/lang/") || owner.startsWith("java/nio/Byte")
            || owner.startsWith("[") || owner.equals("java/util/Arrays") || name.equals("<init>");
        if (name.equals("tryOptimisticRead")) {
          Pauses.noteOptimisticRead();
        }
        if (LOCKS.contains(name)) {
          point("lock");
        } else if (opcode != INVOKESPECIAL && MAPS.contains(owner)
            && (MAP_READS.contains(name) || MAP_WRITES.contains(name))) {
          pointAtMap(Type.getArgumentTypes(descriptor).length, MAP_WRITES.contains(name));
        } else if (isLibrary ? owner.startsWith("java/util/concurrent/") : !isOnValues) {
          point("call");
        }
        super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
      }
    }
  }
}
