# frozen_string_literal: true

require_relative '../../../bridges/ruby/cachetest_bridge'
require 'moneta'

# Moneta's Memory, with its own layers for expiry and threads. Nothing in it makes a delete_if.
class Store
  def initialize(_space)
    @cache = Moneta.new(:Memory, expires: true, threadsafe: true)
  end

  def get(key, _now) = @cache.load(key)
  def set(key, value, expires) = @cache.store(key, value, expires: seconds_until(expires))
  def add(key, value, expires, _now) = @cache.create(key, value, expires: seconds_until(expires))
  def delete(key) = @cache.delete(key)
  def clear = @cache.clear

  private

  # 0 is forever, and less than that is refused.
  def seconds_until(expires) = expires ? [(expires / 1000r) - Time.now.to_r, 1e-9].max : 0
end

traits = Cachetest::Traits.new(own_clock: true, clock_grain_ms: 1, forever: true, text_keys: true)
Cachetest.serve(Store, traits, name: 'Moneta')
