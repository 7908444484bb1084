# frozen_string_literal: true

require_relative '../../../../bridges/ruby/cachetest_bridge'
require 'monitor'

VARIANT = ARGV[0]

# A lock made of a flag.
class SpinLock
  def initialize
    @flag = Mutex.new
  end

  def synchronize
    Thread.pass until @flag.try_lock
    yield
  ensure
    @flag.unlock
  end
end

# A store with a sweeper, and with the race or the lawful habit that its argument names.
class Store
  LOCKS = { 'lawful-spinning' => SpinLock, 'lawful-queueing' => Monitor }.freeze

  def initialize(_space)
    @lock = LOCKS.fetch(VARIANT, Mutex).new
    @rows = {}
    @latest = 0
    @open = true
    Thread.new { sweep while sleep(VARIANT == 'left-running' ? 60 : 0.005) && @open }
  end

  def close
    @open = false
  end

  def get(key, now)
    row = VARIANT == 'unlocked-read' ? @rows[key] : look(key, now)
    return row&.first if row.nil? || now < row[1]

    if VARIANT == 'get-clears-later'
      Thread.new { swap(key, row, nil, true) }
    else
      swap(key, row, nil, VARIANT == 'get-clears')
    end
    nil
  end

  def set(key, value, expires)
    swap(key, nil, [value, expires], true)
  end

  def add(key, value, expires, now)
    row = look(key, now)
    return false if row && now < row[1]

    careless = VARIANT == (row ? 'takeover' : 'add')
    swap(key, row, [value, expires], careless) || add(key, value, expires, now)
  end

  def delete(key)
    swap(key, nil, nil, true)
  end

  def delete_if(key, value)
    row = look(key, 0)
    return false unless row&.first == value

    swap(key, row, nil, VARIANT == 'delete-if') || delete_if(key, value)
  end

  private

  def look(key, now)
    @lock.synchronize do
      @latest = now if now > @latest
      @rows[key]
    end
  end

  # Changes the row only if it is still the one that was seen, unless it is careless.
  def swap(key, seen, row, careless)
    @lock.synchronize do
      next false unless careless || @rows[key].equal?(seen)

      @rows.delete(key)
      @rows[key] = row if row
      true
    end
  end

  def sweep
    now = VARIANT == 'wall-sweeper' ? Time.now.to_f * 1000 : @latest
    expired = @lock.synchronize { @rows.select { |_, row| row[1] <= now } }
    expired.each { |key, row| swap(key, row, nil, VARIANT.end_with?('sweeper')) }
  end
end

Cachetest.serve(Store)
