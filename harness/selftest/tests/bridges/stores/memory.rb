# frozen_string_literal: true

require_relative '../../../../bridges/ruby/cachetest_bridge'
require 'monitor'

FLAW = ARGV[0]

# A noisy store that is lawful but for the flaw that its argument names.
class Cache
  def initialize(space)
    IO.for_fd(1, autoclose: false).syswrite("opening #{space.name}\n")
    raise IOError, "no route to #{space.target}" if space.target

    @lock = Monitor.new
    @rows = {}
  end

  def get(key, now)
    abort 'lost my marbles' if FLAW == 'crashes'
    value, expires = @lock.synchronize { @rows[key] }
    value if value && now < expires
  end

  def set(key, value, expires)
    raise "disk on fire, with #{(Cachetest.timeout / 60).round}m0s to go" if FLAW == 'fails'
    raise Cachetest::Full if FLAW == 'full'

    @lock.synchronize { @rows[key] = [value, expires] }
  end

  def delete(key)
    @lock.synchronize { @rows.delete(key) }
  end

  def close
    puts 'closing'
  end
end

# With the methods for locks too.
class Store < Cache
  def add(key, value, expires, now)
    (FLAW == 'races' ? Monitor.new : @lock).synchronize do
      free = get(key, now).nil?
      set(key, value, expires) if free
      free
    end
  end

  def delete_if(key, value)
    @lock.synchronize do
      holds = @rows.key?(key) && (@rows[key][0] == value || FLAW == 'any-owner')
      delete(key) if holds
      holds
    end
  end

  def prune(now)
    @lock.synchronize { @rows.select! { |_, (_, expires)| now < expires } }
  end
end

# It has only a lock's methods, and each answers nil.
class Lock
  def add(*) end
  alias delete_if add
  alias extend add
end

# Each answer follows from the arguments.
class Echo < Cache
  def extend(*arguments) = raise(IOError, ['extend', *arguments].join(' '))
  def touch(_key, expires, _now) = expires.nil?
  def increment(_key, by, expires, now) = by + expires - now
  def clear = raise(IOError, 'clear')
end

puts 'starting'
echo = FLAW == 'echo'
traits = Cachetest::Traits.new(max_value_size: 70_000, synced: echo, forever: echo, text_keys: echo)
kind = { 'partial' => Cache, 'lock' => Lock, 'echo' => Echo }.fetch(FLAW, Store)
drop = ->(space) { puts "dropping #{space.dir}/#{space.name}" }
Cachetest.serve(kind, traits, name: 'noisy', drop: drop) do |space|
  kind == Lock ? Lock.new : kind.new(space)
end
