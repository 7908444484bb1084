# frozen_string_literal: true

# ActiveSupport's MemoryStore: a read of an expired row removes the row that has just replaced it.

require 'active_support'
require 'active_support/cache'

cache = ActiveSupport::Cache::MemoryStore.new
cache.write('k', 'old', expires_in: 0.01)
sleep 0.02

# Another thread runs just before read removes the expired row.
rival = TracePoint.new(:call) do |point|
  next unless point.method_id == :delete_entry

  rival.disable
  Thread.new { cache.write('k', 'new') }.join
end
rival.enable
cache.read('k')
exit !rival.enabled? && cache.read('k').nil? # expected 'new'
