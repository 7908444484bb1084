# frozen_string_literal: true

require_relative 'cachetest_bridge'

# A store that keeps every promise: a Hash behind one mutex. Replace its insides with yours.
# Times are Unix milliseconds.
class Store
  Row = Struct.new(:value, :expires)

  # A store on a disk or a server keeps each space apart from all others.
  def initialize(_space)
    @lock = Mutex.new
    @rows = {}
  end

  def get(key, now)
    @lock.synchronize { live_value(key, now) }
  end

  def set(key, value, expires)
    @lock.synchronize { @rows[key] = Row.new(value, expires) }
  end

  # The check and the write are one step, or two callers could both take the lock.
  def add(key, value, expires, now)
    @lock.synchronize do
      return false if live_value(key, now)

      @rows[key] = Row.new(value, expires)
      true
    end
  end

  def delete(key)
    @lock.synchronize { @rows.delete(key) }
  end

  def delete_if(key, value)
    @lock.synchronize do
      return false unless @rows[key]&.value == value

      @rows.delete(key)
      true
    end
  end

  private

  def live_value(key, now)
    row = @rows[key]
    row.value if row && now < row.expires
  end
end

# Fill in the traits when there is more to claim, such as shared: true or durable: true.
Cachetest.serve(Store, Cachetest::Traits.new, name: '@NAME@') if $PROGRAM_NAME == __FILE__
