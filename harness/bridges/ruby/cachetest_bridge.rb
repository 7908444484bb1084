# frozen_string_literal: true

require 'json'
require 'rbconfig'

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
                 methods: drop ? [*methods, 'drop'] : methods, concurrent: concurrent,
                 pauses: concurrent || 'serve was given concurrent: false' }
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
  MOST_POINTS = 1024

  REPLIES = $stdout.dup.binmode
  REPLIES.sync = true
  $stdout.reopen($stderr).sync = true
  WRITING = Mutex.new
  SEND = lambda do |message|
    line = JSON.generate(message) << "\n"
    WRITING.synchronize { REPLIES.write(line) }
  end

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
      @pauses = Pauses.new
      @idle_racers = []
    end

    # Runs here the calls that race no other. A store that keeps a connection for each thread then
    # repeats its system calls exactly, which lets the kit come back to one of them.
    def listen
      $stdin.dup.binmode.each_line do |line|
        break unless line.end_with?("\n")

        call = JSON.parse(line)
        case call['op']
        when 'resume' then @pauses.resume(call['id'])
        when 'trap' then @pauses.trap(call)
        else call['racing'] ? (@idle_racers.pop || start_racer) << call : reply_to(call)
        end
      end
    end

    private

    # Returns the queue on which a new thread takes calls.
    def start_racer
      inbox = Queue.new
      Thread.new { loop { reply_to(inbox.pop) { @idle_racers << inbox } } }
      inbox
    end

    # Yields when the call has ended, before the kit can know that.
    def reply_to(call)
      fields = @pauses.follow(call) { answer(call) }
      yield if block_given?
      SEND.call({ id: call['id'], result: 'ok' }.merge(fields))
    rescue Exception => e # rubocop:disable Lint/RescueException
      # Such as exit in a store, which would end one thread and leave its call hanging.
      warn e.full_message(highlight: false).lines.grep_v(/#{Regexp.escape(__FILE__)}/).join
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
      @stores[call['handle']].public_send(method, *call.values_at(*PARAMETERS[method]))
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

  # Follows one call, or the trap, from point to point, and stops where the kit has asked.
  class Watch
    attr_reader :id, :points

    def initialize(call)
      @id, @wanted = call.values_at('id', 'point')
      @to_go = call['pause'].to_i
      @points = [] if call['trace']
      @paused = false
    end

    def looking?
      @to_go.positive? || @paused || !@points.nil?
    end

    # The block gives the point's place.
    def stops_at?(point)
      @points << point if @points && @points.size < MOST_POINTS
      if @to_go.positive? && (@wanted.nil? || @wanted == point) && (@to_go -= 1).zero?
        @paused = true
        SEND.call(id: @id, result: 'paused', point: point, place: yield)
      end
      @paused
    end

    def resume
      @to_go = 0
      @paused = false
    end
  end

  # Traces the store while any watch is looking. A point is the start of a line, or either end of a
  # call into C on something that other threads may share.
  class Pauses
    LOCKS = %i[synchronize mon_synchronize lock try_lock enter mon_enter].freeze
    LIBRARY = Regexp.union(/\A</, %r{/gems/}, RbConfig::CONFIG['rubylibprefix'])

    def initialize
      @lock = Mutex.new
      @resumed = ConditionVariable.new
      @looking = {}
      @trap = nil # for whatever runs outside a call
      @trace = TracePoint.new(:line, :c_call, :c_return) { |event| reach(event) }
    end

    # Returns what the block does, with the call's points if the kit has asked for them.
    def follow(call)
      watch = Watch.new(call)
      Thread.current.thread_variable_set(:cachetest_watch, watch)
      return yield unless watch.looking?

      look(watch)
      fields = yield
      resume(watch.id)
      fields.merge(points: watch.points)
    end

    def trap(call)
      former = @trap
      look(@trap = Watch.new(call))
      resume(former.id) if former
    end

    def resume(id)
      @lock.synchronize do
        @looking.delete(id)&.resume
        @trace.disable if @looking.empty?
        @resumed.broadcast
      end
    end

    private

    def look(watch)
      @lock.synchronize do
        @trace.enable if @looking.empty?
        @looking[watch.id] = watch
      end
    end

    def current_watch
      Thread.current.thread_variable_get(:cachetest_watch) || @trap
    end

    def reach(event)
      return if event.path == __FILE__ || !current_watch&.looking? || @lock.owned?

      point = point_at(event)
      # A sweeper's few points of its own would be lost among those of its wait.
      return if point.nil? || (point == 'library' && current_watch == @trap)

      @lock.synchronize { @resumed.wait(@lock) while current_watch.stops_at?(point) { place } }
    end

    def point_at(event)
      return 'lock' if event.event == :c_call && LOCKS.include?(event.method_id)
      return (event.event == :line ? 'library' : nil) if LIBRARY.match?(event.path)
      return 'line' if event.event == :line

      case event.self
      when String, Numeric, Symbol, Module, Struct then nil
      else 'call'
      end
    end

    # The innermost line of the store's own, and the line of a library that it has come to.
    def place
      frames = caller_locations.reject { |frame| frame.path == __FILE__ }
      own = frames.find { |frame| !LIBRARY.match?(frame.path) }
      lines = [own, frames.first].compact.uniq.map do |frame|
        "#{File.basename(frame.path)}:#{frame.lineno} in #{frame.base_label}"
      end
      lines.join(', inside ').scrub
    end
  end

  private_constant :PARAMETERS, :MOST_POINTS, :REPLIES, :WRITING, :SEND, :Misfit, :Bridge, :Watch,
                   :Pauses
end
