# frozen_string_literal: true

require_relative '../../../bridges/ruby/cachetest_bridge'
require 'active_support'
require 'active_support/cache'

# Rails' MemoryStore. It has nothing to build delete_if from.
class Store
  def initialize(_space)
    @cache = ActiveSupport::Cache::MemoryStore.new
  end

  def get(key, _now) = @cache.read(key)
  def set(key, value, expires) = @cache.write(key, value, expires_in: seconds_until(expires))
  def delete(key) = @cache.delete(key)
  def clear = @cache.clear

  def add(key, value, expires, _now)
    @cache.write(key, value, expires_in: seconds_until(expires), unless_exist: true)
  end

  private

  def seconds_until(expires) = expires && ((expires / 1000.0) - Time.now.to_f)
end

traits = Cachetest::Traits.new(evicts: true, own_clock: true, clock_grain_ms: 1, forever: true,
                               text_keys: true)
Cachetest.serve(Store, traits, name: 'ActiveSupport')
