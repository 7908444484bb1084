AllCops:
  NewCops: enable
  SuggestExtensions: false
  TargetRubyVersion: 3.0

Layout/LineLength:
  Max: 100

# Length is for a reader to judge, as it is in the C.
Metrics:
  Enabled: false
