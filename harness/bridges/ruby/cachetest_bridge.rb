# frozen_string_literal: true

require 'json'

# Lets `cachetest run --exec` test a store written in Ruby.
#
# A store is any object with these methods. Those after delete_if are optional, and a lock may have
# only add, delete_if and extend. Keys and values are binary strings, and times are Unix
# milliseconds.
#
#   get(key, now) -> String or nil
#   set(key, value, expires)
#   add(key, value, expires, now) -> true or false
#   delete(key)
#   delete_if(key, value) -> true or false
#   extend(key, value, expires, now) -> true or false
#   touch(key, expires, now) -> true or false
#   increment(key, by, expires, now) -> Integer
#   clear
#   prune(now)
#   close
#
# Require this file first: from then on, standard output goes to standard error.
module Cachetest
  # What set, add and increment raise when there is no room for another key.
  class Full < StandardError; end

  # Which data to open: a name, of which one not used before is empty; a folder for its files, the
  # same at each open; and the text of --target.
  Space = Struct.new(:name, :dir, :target)

  # What a store claims. Each claim is checked.
  Traits = Struct.new(
    :shared,         # handles on a space see the same rows, from any process
    :durable,        # a write outlives the process
    :evicts,         # past its capacity it may drop live rows
    :own_clock,      # it ignores now
    :clock_grain_ms, # with own_clock: how long a row may outlive its time
    :max_value_size, # nil stands for 1 MiB
    :capacity,       # live rows it is sure to hold; nil for no bound
    :synced,         # with durable: a write outlives a power cut
    :forever,        # expires may be nil, for a row that never expires
    :text_keys,      # a key is a name: 1 to 200 bytes of UTF-8
    keyword_init: true
  )

  # The seconds that the running call may wait on anything outside the store, or nil for no limit.
  def self.timeout
    Thread.current.thread_variable_get(:cachetest_timeout_ms)&.nonzero?&.fdiv(1000)
  end

  # Answers the kit's calls until it hangs up.
  #
  # The store's class says which methods are tested, unless they are given. Its new is passed the
  # Space, unless a block opens the store. drop removes a space that nobody has open. Unless
  # concurrent, calls come one at a time, all on this thread.
  def self.serve(kind, traits = Traits.new, name: kind.name, methods: nil, drop: nil,
                 concurrent: true, &open)
    methods = methods&.map(&:to_s) || PARAMETERS.keys.select { |op| offers?(kind, op) }
    greeting = { protocol: 1, name: name || File.basename($PROGRAM_NAME),
                 methods: drop ? [*methods, 'drop'] : methods, concurrent: concurrent }
    Bridge.new(open || kind.method(:new), drop, traits, greeting).listen
  end

  PARAMETERS = {
    'get' => %w[key now],
    'set' => %w[key value expires],
    'add' => %w[key value expires now],
    'delete' => %w[key],
    'delete_if' => %w[key value],
    'extend' => %w[key value expires now],
    'touch' => %w[key expires now],
    'increment' => %w[key by expires now],
    'clear' => [],
    'prune' => %w[now]
  }.freeze
  THREADS = 16
  PAUSE_SECONDS = 0.001

  REPLIES = $stdout.dup.binmode
  REPLIES.sync = true
  $stdout.reopen($stderr).sync = true

  # Every object has an extend, from Kernel.
  def self.offers?(kind, method)
    kind.public_method_defined?(method) && kind.instance_method(method).owner != Kernel
  end
  private_class_method :offers?

  # The store does not have the shape that the bridge calls for.
  class Misfit < StandardError; end

  # Reads calls, and writes replies.
  class Bridge
    def initialize(open, drop, traits, greeting)
      @open = open
      @drop = drop
      @traits = traits
      @greeting = greeting
      @stores = {}
      @writing = Mutex.new
    end

    # Runs here the calls that race no other. A store that keeps a connection for each thread then
    # repeats its system calls exactly, which lets the kit come back to one of them.
    def listen
      racing = Queue.new
      racers = []
      $stdin.dup.binmode.each_line do |line|
        break unless line.end_with?("\n")

        call = JSON.parse(line)
        next reply_to(call) unless call['racing']

        racers << Thread.new { loop { reply_to(racing.pop) } } if racers.size < THREADS
        racing << call
      end
    end

    private

    def reply_to(call)
      reply = JSON.generate({ id: call['id'], result: 'ok' }.merge(answer(call))) << "\n"
      @writing.synchronize { REPLIES.write(reply) }
    rescue Exception => e # rubocop:disable Lint/RescueException
      # Such as exit in a store, which would end one thread and leave its call hanging.
      warn e.full_message(highlight: false)
      exit!(1)
    end

    def answer(call)
      Thread.current.thread_variable_set(:cachetest_timeout_ms, call['timeout_ms'])
      perform(call)
    rescue Full
      { result: 'full' }
    rescue StandardError => e
      { result: 'error', error: describe(e) }
    end

    def describe(error)
      text = error.message.dup.force_encoding(Encoding::UTF_8).scrub
      return text if error.is_a?(Misfit)

      "#{error.class}: #{text} (#{error.backtrace.first.to_s.scrub[%r{[^/]*:\d+}]})"
    end

    def perform(call)
      case call['op']
      when 'hello'
        @racetrack = Racetrack.new(Random.new(call['seed'].to_i))
        @greeting
      when 'open'
        @stores[call['handle']] = @open.call(space_of(call))
        { traits: @traits.to_h }
      when 'close'
        store = @stores.delete(call['handle'])
        store.close if store.respond_to?(:close)
        {}
      when 'drop'
        @drop.call(space_of(call))
        {}
      else
        fields_for(call['op'], call_store(call['op'], call))
      end
    end

    def space_of(call)
      Space.new(*call.values_at('space', 'dir', 'target'))
    end

    def call_store(method, call)
      call['key'] = call['name'] || [call['key']].pack('H*')
      call['value'] &&= call['value'].unpack1('m0')
      store = @stores[call['handle']]
      arguments = call.values_at(*PARAMETERS[method])
      return store.public_send(method, *arguments) unless call['racing']

      @racetrack.run(method) { store.public_send(method, *arguments) }
    end

    def fields_for(method, outcome)
      case method
      when 'get'
        return { value: [outcome].pack('m0') } if outcome.is_a?(String)
        return { result: 'no' } if outcome.nil?

        wanted = 'a String or nil'
      when 'increment'
        return { total: outcome } if outcome.is_a?(Integer)

        wanted = 'an Integer'
      when 'add', 'delete_if', 'extend', 'touch'
        return { result: outcome ? 'ok' : 'no' } if [true, false].include?(outcome)

        wanted = 'true or false'
      else
        return {}
      end
      raise Misfit, "#{method} returned #{outcome.inspect[0, 40]}, and must return #{wanted}"
    end
  end

  # Pauses a racing call at a random line, until a rival has finished. Left alone, the interpreter
  # would run most calls whole, and hide the races between them.
  class Racetrack
    def initialize(chance)
      @chance = chance
      @lock = Mutex.new
      @finished = ConditionVariable.new
      @lengths = Hash.new(0) # in lines, lately, by method
    end

    def run(method, &call)
      pause_at = @chance.rand(1..@lengths[method] + 1)
      lines = 0
      trace = TracePoint.new(:line) do
        @lock.synchronize { @finished.wait(@lock, PAUSE_SECONDS) } if (lines += 1) == pause_at
      end
      trace.enable(target_thread: Thread.current, &call)
    ensure
      @lengths[method] = [lines, @lengths[method] * 7 / 8].max
      @finished.broadcast
    end
  end

  private_constant :PARAMETERS, :THREADS, :PAUSE_SECONDS, :REPLIES, :Misfit, :Bridge, :Racetrack
end
