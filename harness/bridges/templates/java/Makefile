# make check ARGS='--depth quick' passes ARGS to cachetest run. So do make fuzz and make replay.

# What all three are given. Add any --target, --partial or --allow here.
STORE = --exec '$(JAVA) -javaagent:classes/agent.jar -cp classes$(JARS) Store'

# The libraries that the store uses: jars, with a colon before each.
JARS =

JUNIT ?= /usr/share/java/junit4.jar

# The kit starts many short-lived processes, and these flags make each start sooner.
JAVA ?= java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData
JAVAC ?= javac -J-XX:TieredStopAtLevel=1 -XDstringConcat=inline

classes/Store.class: $(filter-out %Test.java,$(wildcard *.java cachetest/*.java))
	@$(JAVAC) -g -cp classes$(JARS) -d classes $^

# The agent lets the kit pause the store. It uses the JDK's own copy of ASM.
classes/agent.jar: $(wildcard cachetest/agent/*.java) | classes/Store.class
	@$(JAVAC) --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED \
		-cp classes -d classes $^
	@jar --create --file $@ --manifest cachetest/agent/manifest.txt

check: classes/Store.class classes/agent.jar
	@cachetest run $(STORE) $(ARGS)

fuzz replay: classes/Store.class classes/agent.jar
	@cachetest $@ $(STORE) $(ARGS)

test:
	$(JAVAC) -cp $(JUNIT) -d classes StoreTest.java
	$(JAVA) -cp classes:$(JUNIT) org.junit.runner.JUnitCore StoreTest

clean:
	rm -rf classes

.PHONY: check fuzz replay test clean
