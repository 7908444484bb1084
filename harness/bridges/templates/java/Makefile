# make check ARGS='--depth quick' passes ARGS to cachetest run.
JUNIT ?= /usr/share/java/junit4.jar

# The kit starts many short-lived processes, and these flags make each start sooner.
JAVA ?= java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData
JAVAC ?= javac -J-XX:TieredStopAtLevel=1 -XDstringConcat=inline

classes/Store.class: $(filter-out %Test.java,$(wildcard *.java cachetest/*.java))
	@$(JAVAC) -g -d classes $^

check: classes/Store.class
	@cachetest run --exec '$(JAVA) -cp classes Store' $(ARGS)

test:
	$(JAVAC) -cp $(JUNIT) -d classes StoreTest.java
	$(JAVA) -cp classes:$(JUNIT) org.junit.runner.JUnitCore StoreTest

clean:
	rm -rf classes

.PHONY: check test clean
