# frozen_string_literal: true

# Moneta, with threadsafe: a load of an expired row removes the row that has just replaced it.

require 'moneta'

cache = Moneta.new(:Memory, expires: true, threadsafe: true)
cache.store('k', 'old', expires: 0.01)
sleep 0.02

# Another thread runs just before load removes the expired row.
rival = TracePoint.new(:call) do |point|
  next unless point.method_id == :delete

  rival.disable
  Thread.new { cache.store('k', 'new') }.join
end
rival.enable
cache.load('k')
exit !rival.enabled? && cache.load('k').nil? # expected 'new'
