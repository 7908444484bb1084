# A job for .gitlab-ci.yml. Set the variable CACHETEST_REPOSITORY to the address that you clone
# cachetest from, and add the packages that your store needs.
cachetest:
  image: debian:12
  variables:
    CACHETEST_FUZZ_SECONDS: "60"
  script:
    - apt-get update && apt-get install -y git make
    - git clone --depth 1 --branch v0.2.0 "$CACHETEST_REPOSITORY" /opt/kit
    - /opt/kit/harness/ci/install /usr/local
    - /opt/kit/harness/ci/check
  artifacts:
    when: always
    paths: [cachetest-report]
    reports:
      junit: cachetest-report/junit.xml
