# frozen_string_literal: true

# ActiveSupport's MemoryStore: unless_exist refuses a key whose row has expired.

require 'active_support'
require 'active_support/cache'

cache = ActiveSupport::Cache::MemoryStore.new
cache.write('k', 'old', expires_in: 0.01)
sleep 0.02
exit cache.write('k', 'new', unless_exist: true) == false # expected true
